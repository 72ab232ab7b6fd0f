const { execFile } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
const SwaggerParser = require('@apidevtools/swagger-parser');
const support = require('../support');
const { Described } = require('./described');

const { HttpTill, ROOT, UNKNOWN_PAYMENT, Wallet, query, startOrderDesk, temporaryFolder } = support;
const { startSandbox, waitFor } = support;

let node, pos, admin;
beforeAll(async () => {
  node = await startSandbox({ TILLGATE_RATE_LIMIT: '1000' });
  pos = new Described((await node.http.get('/openapi.json').expect(200)).body);
  admin = new Described((await node.adminHttp.get('/openapi.json').expect(200)).body);
});

const bearer = { type: 'bearer' };
const askAdmin = (method, route, status, body) =>
  admin.check(
    node.adminHttp[method](`/admin/v1${route}`).auth(node.adminKey, bearer).send(body),
    status,
  );
const jsonBodyOf = (operation) => operation.requestBody?.content['application/json'];
const operationOf = (described, id) => described.operations.find((one) => one.operationId === id);
const exampleOf = (described, id) => jsonBodyOf(operationOf(described, id)).example;

test.each(['http', 'adminHttp'])('the document on %s is valid OpenAPI 3.1', async (port) => {
  const { body } = await node[port].get('/openapi.json').expect('Content-Type', /json/);
  expect(body.openapi).toBe('3.1.0');
  const described = new Described(body);
  await SwaggerParser.validate(body);

  const ids = described.operations.map(({ operationId }) => operationId);
  expect(ids).toEqual([...new Set(ids)]);
  for (const { schema, example } of described.operations.map(jsonBodyOf).filter(Boolean)) {
    expect(described.faultsOf(schema, example)).toBeNull();
  }
});

test.each([
  [true, { orderNo: 'x'.repeat(32), amount: 999_999_999_999, description: null }],
  [false, { orderNo: 'x'.repeat(33), amount: 1 }],
  [false, { orderNo: '-1', amount: 1 }],
  [false, { orderNo: 'A', amount: 1_000_000_000_000 }],
  [false, { orderNo: 'A', amount: 0.5 }],
  [false, { orderNo: 'A', amount: '1' }],
  [false, { orderNo: 'A', amount: 1, description: 'x'.repeat(201) }],
  [false, { amount: 1 }],
])('the document and the gateway both say %s to %j', async (isValid, order) => {
  const { schema } = jsonBodyOf(operationOf(pos, 'createPayment'));
  expect(pos.faultsOf(schema, order) === null).toBe(isValid);
  const till = new HttpTill(node, { posId: 'POS-0001', key: node.terminalKey });
  await pos.check(till.request('post', '/payments').send(order), isValid ? 201 : 400);
});

test('every operation answers as it is described', async () => {
  const desk = await startOrderDesk();
  const channel = await askAdmin('post', '/channels', 201, {
    ...exampleOf(admin, 'createChannel'),
    notifyUrl: desk.notifyUrl,
  });
  const merchant = await askAdmin('post', '/merchants', 201, exampleOf(admin, 'createMerchant'));
  const newTerminal = exampleOf(admin, 'createTerminal');
  const terminal = await askAdmin('post', '/merchants/cafe/terminals', 201, newTerminal);
  await askAdmin('post', '/merchants/cafe/terminals', 409, newTerminal);
  await askAdmin('post', '/merchants/nobody/terminals', 404, newTerminal);

  const wallet = new Wallet(node, channel);
  const payment = await sellAndRefund(pos, new HttpTill(node, terminal), wallet);
  const { schema } = jsonBodyOf(pos.document.webhooks.order.post);
  for (const { order } of await desk.awaitOrders(payment, 2)) {
    expect(pos.faultsOf(schema, order)).toBeNull();
  }
  await playTheWallet(pos, node.http);
  await playTheWallet(admin, node.adminHttp);
  await readReports(merchant);
  await resolveAndReadHistory(payment);

  const second = await askAdmin('post', '/merchants/cafe/terminals', 201, { posId: 'POS-0003' });
  const below = (method) => (route) => node.adminHttp[method](`/sandbox${route}`);
  const adminPort = { http: { get: below('get'), post: below('post') } };
  await sellAndRefund(admin, new HttpTill(adminPort, second), wallet);

  for (const [kind, id] of Object.entries({
    channels: channel.channelId,
    merchants: merchant.merchantId,
    terminals: terminal.posId,
  })) {
    await askAdmin('get', `/${kind}?limit=1`, 200);
    await askAdmin('get', `/${kind}?search=a`, 200);
    await askAdmin('get', `/${kind}/${id}`, 200);
    await askAdmin('get', `/${kind}/nobody`, 404);
    await askAdmin('patch', `/${kind}/${id}`, 200, { name: 'Renamed' });
    await askAdmin('post', `/${kind}/${id}/rotate`, 200, { overlapSeconds: 0 });
  }
  await askAdmin('get', '/status', 200);
  await admin.check(node.adminHttp.get('/admin/v1/status'), 401);
  await admin.check(node.adminHttp.get('/metrics'), 200);
  for (const route of ['/healthz', '/readyz']) {
    await pos.check(node.http.get(route), 200);
    await admin.check(node.adminHttp.get(route), 200);
  }
  expect([...pos.unseen, ...admin.unseen]).toEqual([]);
});

/** Leaves one refund done, one open, and a second approval still to be reversed. */
async function sellAndRefund(described, till, wallet) {
  const ask = (method, route, status, body) =>
    described.check(till.request(method, route).send(body), status);
  const order = exampleOf(pos, 'createPayment');
  const payment = await ask('post', '/payments', 201, order);
  const one = `/payments/${payment.transactionNo}`;
  await ask('post', '/payments', 200, order);
  await ask('post', '/payments', 409, { ...order, amount: 1 });
  await ask('post', '/payments', 413, { description: 'x'.repeat(70_000) });
  await ask('post', `${one}/final`, 409);
  await pos.check(wallet.send({ type: 'scanned' }), 400);
  await pos.check(wallet.approve(UNKNOWN_PAYMENT), 404);
  await pos.check(wallet.approve(payment), 200);
  await pos.check(wallet.approve(payment, { approvalNo: 'second' }), 200);
  await ask('get', `${one}?after=1&wait=1`, 200);
  await ask('get', `/payments/${UNKNOWN_PAYMENT.transactionNo}`, 404);
  await ask('get', `/orders/${order.orderNo}`, 200);
  await ask('post', `${one}/final`, 200);
  await ask('post', `${one}/cancel`, 409);

  const refund = exampleOf(pos, 'refundPayment');
  await ask('post', `${one}/refunds`, 202, refund);
  await ask('post', `${one}/refunds`, 200, refund);
  await ask('post', `${one}/refunds`, 409, { refundNo: 'R-2', amount: order.amount });
  await ask('post', `${one}/refunds`, 202, { refundNo: 'R-3', amount: 1 });
  await pos.check(wallet.report('refunded', payment, refund), 200);

  const unpaid = await till.newPayment();
  await ask('post', `/payments/${unpaid.transactionNo}/cancel`, 200);
  await ask('post', `/orders/${unpaid.orderNo}/cancel`, 200);
  await ask('post', '/orders/never-made/cancel', 404);
  for (const [status, caller] of [
    [401, { ...till, key: 'wrong' }],
    [404, { ...till, posId: 'POS-0001' }],
  ]) {
    await described.check(new HttpTill(till.node, caller).request('get', one), status);
  }
  return payment;
}

async function playTheWallet(described, http) {
  const till = new HttpTill(node, { posId: 'POS-0001', key: node.terminalKey });
  const route = `/sandbox/payments/${(await till.newPayment()).transactionNo}/events`;
  await described.check(http.post(route).auth(till.key, bearer).send({ type: 'expired' }), 200);
}

async function readReports({ merchantId, key }) {
  const read = (route, status = 200) =>
    pos.check(node.http.get(`/v1/merchants/${merchantId}/${route}`).auth(key, bearer), status);
  // The lists may be a second behind, and midnight may pass while the test runs.
  const days = `from=${new Date(Date.now() - 86_400_000).toISOString().slice(0, 10)}`;
  for (const route of [`payments?limit=1&${days}`, `refunds?${days}`, 'terminals?sort=posId']) {
    await waitFor(async () => (await read(route)).items.length > 0);
  }
  await waitFor(async () => 'bank-qr' in (await read(`totals?${days}`)).byChannel);
  await read('payments.csv?status=APPROVED');
  await read('payments.xlsx');
  await read('payments?posId=POS-0001', 404);
  await read('totals?from=yesterday', 400);
  expect((await askAdmin('get', '/payments?search=A-1042', 200)).items).toHaveLength(1);
}

async function resolveAndReadHistory({ transactionNo }) {
  await query(node.databaseUrl, "UPDATE channel_orders SET created_at = now() - interval '1 day'");
  const { items } = await askAdmin('get', '/attention', 200);
  const route = `/attention/${items.find(({ refundNo }) => !refundNo).id}/resolve`;
  await askAdmin('post', route, 409, { note: 'No', result: 'FAILED' });
  await askAdmin('post', route, 200, exampleOf(admin, 'resolveAttention'));
  const { events } = await askAdmin('get', `/payments/${transactionNo}`, 200);
  const kinds = new Set(['change', 'channelEvent', 'order', 'resolution']);
  expect(new Set(events.map(({ kind }) => kind))).toEqual(kinds);
}

test('a client generated by openapi-typescript compiles, and takes a payment', async () => {
  const cwd = temporaryFolder();
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(cwd, 'node_modules'));
  fs.copyFileSync(path.join(__dirname, 'take-payment.ts'), path.join(cwd, 'take-payment.ts'));
  fs.writeFileSync(path.join(cwd, 'api.json'), (await node.http.get('/openapi.json')).text);
  const run = (program, args) =>
    promisify(execFile)(path.join(ROOT, 'node_modules', '.bin', program), args.split(' '), {
      cwd,
    }).catch(({ message, stdout }) => Promise.reject(new Error(message + stdout)));

  await run('openapi-typescript', 'api.json --output api.d.ts');
  await run('tsc', '--strict --skipLibCheck --module node20 take-payment.ts');
  const { takePayment } = require(path.join(cwd, 'take-payment.js'));
  const payment = await takePayment(`http://127.0.0.1:${node.httpPort}`, node.terminalKey);
  expect(payment).toMatchObject({ status: 'APPROVED', stage: 'CONFIRMED', amount: 4502 });
});

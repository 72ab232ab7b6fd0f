const { Hints } = require('../../dist/cache/hints');
const {
  HttpTill,
  PROTOCOLS,
  TcpTerminal,
  onCleanUp,
  startCluster,
  waitFor,
} = require('../support');

// Longer than any test may take, so an answer cannot have come from the wait running out.
const LONG = { after: 1, wait: 60 };
jest.setTimeout(55_000);

let cluster, node, bareNode, wallet, merchant, terminal, http, payment;
beforeAll(async () => {
  cluster = await startCluster();
  [node, bareNode] = await Promise.all([
    cluster.addNode(),
    cluster.addNode({ REDIS_URL: undefined, TILLGATE_PAYMENT_TTL_SECONDS: '2' }),
  ]);
  ({ wallet, merchant } = await cluster.enrol());
});
beforeEach(async () => {
  terminal = await cluster.addTerminal(merchant);
  http = new HttpTill(cluster.node, terminal);
  payment = await http.newPayment();
});

const holding = (count, where = node) =>
  waitFor(async () => (await where.metric('tillgate_waiters')) === count);
const pw = (tcp, { transactionNo } = payment) => tcp.frame('PW', { transactionNo, ...LONG });

describe.each(PROTOCOLS)('over %s', (_, connect) => {
  /** Resolves, once the node holds the wait, to an object with its coming `answer`. */
  async function hold(where = node, query = LONG) {
    const answer = (await connect(where, terminal)).wait(payment, query);
    await holding(1, where);
    return { answer };
  }

  test.each([
    ['with Redis', () => node],
    ['with no Redis', () => bareNode],
  ])("a node %s tells of another node's change", async (_, where) => {
    const { answer } = await hold(where(), { ...LONG, after: 2 });
    await wallet.report('scanned', payment).expect(200);
    await wallet.approve(payment).expect(200);
    expect(await answer).toMatchObject({ code: '0000', payment: { statusVersion: 3 } });
    await holding(0, where());
  });

  test('a change in plain SQL ends a wait', async () => {
    const { answer } = await hold();
    const text = "UPDATE payments SET status = 'DECLINED' WHERE transaction_no = $1";
    await cluster.sql(text, [payment.transactionNo]);
    expect((await answer).code).toBe('2001');
  });

  test('expiry ends a wait, and a wait that runs out gives the payment as it is', async () => {
    const brief = await new HttpTill(bareNode, terminal).newPayment();
    const [first, second] = [await connect(node, terminal), await connect(node, terminal)];
    const answers = [first.wait(brief, LONG), second.wait(payment, { after: 1, wait: 1 })];
    expect(await Promise.all(answers)).toMatchObject([{ code: '2002' }, { code: '1000' }]);
  });

  test('no change slips between the look-up and the wait', async () => {
    const till = await connect(node, terminal);
    for (let round = 0; round < 15; round++) {
      const sale = await http.newPayment();
      const [answer] = await Promise.all([till.wait(sale, LONG), http.cancel(sale)]);
      expect(answer.code).toBe('2003');
    }
  });

  test('disabling the terminal ends its wait', async () => {
    const { answer } = await hold();
    await cluster.admin('patch', `/terminals/${terminal.posId}`, { disabled: true }).expect(200);
    expect(await answer).toMatchObject({ code: '4010', payment: undefined });
  });

  test("another terminal's payment cannot be waited for", async () => {
    const neighbour = await connect(node, await cluster.addTerminal(merchant));
    expect((await neighbour.wait(payment, LONG)).code).toBe('4042');
  });
});

test('a change is published, so that waiters need not wait for their next look', async () => {
  const heard = [];
  const hints = new Hints({ url: cluster.redisServer.url }, (number) => heard.push(number));
  onCleanUp(() => hints.close());
  // The two nodes that have Redis listen too.
  await waitFor(async () => (await cluster.redis.pubsub('NUMSUB', 'tillgate:changed'))[1] === 3);
  // A starved node may be avoiding Redis, and a repeat is published again.
  await waitFor(async () => {
    await wallet.approve(payment).expect(200);
    expect(heard).toContain(payment.transactionNo);
  });
});

test('PW holds up no later reply, and outlasts a half-close', async () => {
  const tcp = await TcpTerminal.signedOn(node, terminal);
  tcp.socket.end(Buffer.concat([pw(tcp), tcp.frame('PL', payment)]));
  expect(await tcp.readReply()).toMatchObject({ type: 'PL', seq: 3, code: '1000' });
  await wallet.approve(payment).expect(200);
  expect(await tcp.readReply()).toMatchObject({ type: 'PW', seq: 2, code: '0000' });
  await tcp.closed;
});

test('a waiter is freed when its client leaves', async () => {
  const tcp = await TcpTerminal.signedOn(node, terminal);
  tcp.socket.write(pw(tcp));
  const path = `/payments/${payment.transactionNo}`;
  const request = new HttpTill(node, terminal).request('get', path).query(LONG);
  request.end(() => {});
  await holding(2);
  request.abort();
  tcp.socket.resetAndDestroy();
  await holding(0);
});

test('a terminal holds 32 waits, which cost the ledger nothing and count as 32 polls', async () => {
  const tcp = await TcpTerminal.signedOn(node, terminal);
  tcp.socket.write(Buffer.concat(Array.from({ length: 33 }, () => pw(tcp))));
  expect((await tcp.readReply()).code).toBe('4290');
  const refused = await new HttpTill(node, terminal).wait(payment, LONG);
  expect(refused).toMatchObject({ status: 429, headers: { 'retry-after': expect.any(String) } });

  // A neighbour's wait of a second spans two looks at each of the 32.
  const neighbour = new HttpTill(node, await cluster.addTerminal(merchant));
  const sale = await neighbour.newPayment();
  const statements = () => node.metric('tillgate_ledger_statements_total', { pool: 'polls' });
  const before = await statements();
  expect((await neighbour.wait(sale, { after: 1, wait: 1 })).code).toBe('1000');
  expect((await statements()) - before).toBeLessThan(8);

  await wallet.approve(payment).expect(200);
  for (let count = 0; count < 32; count++) expect((await tcp.readReply()).code).toBe('0000');
  await waitFor(async () => {
    const { body } = await cluster.admin('get', `/payments/${payment.transactionNo}`);
    expect(body).toMatchObject({ pollCount: 32, resultSeenAt: expect.any(String) });
  });
});

test('a wait that is held on an approved payment has not told the till', async () => {
  await wallet.approve(payment).expect(200);
  const tcp = await TcpTerminal.signedOn(node, terminal);
  const held = tcp.wait(payment, { after: 2, wait: 60 });
  const history = await waitFor(async () => {
    const { body } = await cluster.admin('get', `/payments/${payment.transactionNo}`);
    return body.pollCount === 1 && body;
  });
  expect(history.resultSeenAt).toBeNull();
  await http.confirm(payment);
  expect((await held).payment.stage).toBe('CONFIRMED');
});

test('a till that hung up on its wait has not been told of the approval', async () => {
  const tcp = await TcpTerminal.signedOn(node, terminal);
  tcp.socket.write(pw(tcp));
  await holding(1);
  tcp.socket.destroy();
  // The neighbour's wait outlasts a prompt answer, and its poll is saved with or after the first.
  const neighbour = await TcpTerminal.signedOn(node, await cluster.addTerminal(merchant));
  const { payment: sale } = await neighbour.create();
  await neighbour.wait(sale, { after: 1, wait: 2 });
  await wallet.approve(payment).expect(200);
  await holding(0);
  await wallet.approve(sale).expect(200);
  await neighbour.lookUp(sale);

  const seenAt = async ({ transactionNo }) =>
    (await cluster.admin('get', `/payments/${transactionNo}`)).body.resultSeenAt;
  await waitFor(() => seenAt(sale));
  expect(await seenAt(payment)).toBeNull();
});

test('a till that hung up on 32 waits can wait again at once', async () => {
  const gone = await TcpTerminal.signedOn(node, terminal);
  gone.socket.write(Buffer.concat(Array.from({ length: 32 }, () => pw(gone))));
  await holding(32);
  gone.socket.destroy();
  const back = await TcpTerminal.signedOn(node, terminal);
  expect((await back.wait(payment, { after: 0, wait: 60 })).code).toBe('1000');
  await http.cancel(payment);
  await holding(0);
});

test('waits outlive Redis, and SIGTERM answers them', async () => {
  const other = await http.newPayment();
  const tills = await Promise.all(PROTOCOLS.map(([, connect]) => connect(node, terminal)));
  const held = tills.map((till) => till.wait(other, LONG));
  const approval = new HttpTill(node, terminal).wait(payment, LONG);
  await holding(3);

  await cluster.redisServer.stop();
  await wallet.approve(payment).expect(200);
  expect((await approval).code).toBe('0000');

  expect(await node.stop()).toBe(0);
  expect(await Promise.all(held)).toMatchObject([{ code: '1000' }, { code: '1000' }]);
});

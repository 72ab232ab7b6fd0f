const { HttpTill, TcpTerminal, startCluster, waitFor } = require('../support');

let cluster, merchant, terminal, wallet;
beforeAll(async () => {
  cluster = await startCluster();
  ({ merchant, terminal, wallet } = await cluster.enrol({
    channel: { channelId: 'bank' },
    merchant: { merchantId: 'shop' },
    terminal: { posId: 'till' },
  }));
});

const VALID = {
  '/channels': { channelId: 'new', name: 'New', notifyUrl: 'http://127.0.0.1:1/orders' },
  '/merchants': { merchantId: 'new', name: 'New', channels: ['bank'] },
  '/merchants/shop/terminals': { posId: 'new' },
};

test('only the admin key administers', async () => {
  for (const key of ['', 'wrong', cluster.adminKey.slice(0, -1), merchant.key, terminal.key]) {
    const { status, body } = await cluster
      .admin('patch', '/terminals/till', { disabled: true })
      .set('authorization', `Bearer ${key}`);
    expect([status, body.responseCode]).toEqual([401, '4010']);
  }
});

test('two admin keys work while rotating', async () => {
  const keys = ['a'.repeat(32), 'b'.repeat(32)];
  const node = await cluster.addNode({ TILLGATE_ADMIN_KEY: keys.join(',') });
  const rename = () => cluster.admin('patch', '/terminals/till', { name: 'Front' }, node);
  for (const key of keys) await rename().auth(key, { type: 'bearer' }).expect(200);
  await rename().expect(401);
});

test.each([
  ['/channels', 'channelId', 'x'.repeat(17)],
  ['/channels', 'notifyUrl', 'ftp://127.0.0.1/orders'],
  ['/channels', 'notifyUrl', 'orders'],
  ['/channels', 'name', undefined],
  ['/merchants', 'merchantId', 'a:b'],
  ['/merchants', 'name', 'a\0b'],
  ['/merchants', 'channels', ['nobody']],
  ['/merchants', 'channels', ['sandbox']],
  ['/merchants', 'currency', 'WON'],
  ['/merchants', 'timeZone', 'Asia/Nowhere'],
  // Node still knows this name, and PostgreSQL no longer does.
  ['/merchants', 'timeZone', 'US/Pacific-New'],
  ['/merchants', 'qr', { name: '서울 카페' }],
  ['/merchants/shop/terminals', 'posId', ''],
  ['/merchants/shop/terminals', 'networks', ['10.0.0.0/33']],
  ['/merchants/shop/terminals', 'networks', '10.0.0.0/8'],
  ['/merchants/shop/terminals', 'networkWrites', 'false'],
])('POST %s refuses %s of %j', async (path, field, value) => {
  const { body } = await cluster.admin('post', path, { ...VALID[path], [field]: value });
  expect(body).toMatchObject({ responseCode: '4000', detail: expect.stringContaining(field) });
});

test.each([
  ['/merchants/shop', 'merchantId', 'other'],
  ['/merchants/shop', 'currency', 'USD'],
  ['/merchants/shop', 'timeZone', 'UTC'],
  ['/terminals/till', 'posId', 'other'],
  ['/terminals/till', 'disable', true],
  ['/channels/bank', 'channelId', 'other'],
])('PATCH %s refuses %s', async (path, field, value) => {
  const { body } = await cluster.admin('patch', path, { [field]: value });
  expect(body).toMatchObject({ responseCode: '4000', detail: expect.stringContaining(field) });
});

test('an edit leaves the other fields alone', async () => {
  const fields = { networks: ['127.0.0.0/8'], networkWrites: true };
  const { posId } = await cluster.addTerminal(merchant, fields);
  const { body } = await cluster.admin('patch', `/terminals/${posId}`, { name: 'Bar' }).expect(200);
  expect(body).toMatchObject({ ...fields, name: 'Bar' });
});

test('what does not exist cannot be edited, rotated or given terminals', async () => {
  for (const kind of ['merchants', 'terminals', 'channels']) {
    await cluster.admin('patch', `/${kind}/nobody`, { disabled: true }).expect(404);
    await cluster.admin('post', `/${kind}/nobody/rotate`, { overlapSeconds: 0 }).expect(404);
  }
  await cluster.admin('post', '/merchants/nobody/terminals', { posId: 'new' }).expect(404);
});

test('an id that is taken is refused, and its owner goes on working', async () => {
  const { merchantId } = await cluster.addMerchant();
  await cluster.admin('post', `/merchants/${merchantId}/terminals`, { posId: 'till' }).expect(409);
  await cluster
    .admin('post', '/merchants', { ...VALID['/merchants'], merchantId: 'shop' })
    .expect(409);
  await cluster
    .admin('post', '/channels', { ...VALID['/channels'], channelId: 'bank' })
    .expect(409);
  await wallet.approve(await new HttpTill(cluster.node, terminal).newPayment()).expect(200);
});

test('keys are shown once and stored hashed', async () => {
  expect(wallet.secret).toMatch(/^whsec_/);
  const edits = [];
  for (const path of ['/merchants/shop', '/terminals/till', '/channels/bank']) {
    edits.push((await cluster.admin('patch', path, { name: 'Renamed' }).expect(200)).text);
  }
  const tables = await cluster.sql(
    `SELECT query_to_xml(format('TABLE %I', tablename), true, false, '')::text AS content
     FROM pg_tables WHERE schemaname = 'public'`,
  );
  const stored = tables.map(({ content }) => content).join();
  expect(stored).toContain('Renamed');
  expect(edits.join()).not.toContain(wallet.secret);
  for (const { key } of [merchant, terminal]) {
    expect(key).toMatch(/^[!-~]{32,64}$/);
    expect(stored + edits.join()).not.toContain(key.slice(-20));
  }
});

test('no secret reaches the log, the metrics or an error', async () => {
  const password = 'hunter2-in-a-url';
  const url = new URL(cluster.databaseUrl);
  url.password = password;
  // This Redis has no such user, so the node has a failure to report.
  const redisUrl = cluster.redisServer.url.replace('//', `//nobody:${password}@`);
  const node = await cluster.addNode({ DATABASE_URL: url.href, REDIS_URL: redisUrl });

  const till = new HttpTill(node, terminal);
  const payment = await till.newPayment();
  const tcp = await TcpTerminal.signedOn(node, terminal);
  await tcp.signOn({ ...terminal, key: merchant.key });
  await tcp.ask('SO', { seq: 'abcdef', key: terminal.key });
  await tcp.signOn({ ...terminal, key: `${terminal.key}\0` });
  tcp.socket.write(terminal.key);
  await tcp.closed;
  const path = '/terminals/till/rotate';
  const rotated = await cluster.admin('post', path, { overlapSeconds: 60 }, node).expect(200);
  const answers = [
    await wallet.via(node).approve(payment),
    await new HttpTill(node, { ...terminal, key: cluster.adminKey }).request('get', '/orders/1'),
    await till.request('post', '/payments').type('json').send(`{"key":${terminal.key}}`),
    await node.adminHttp.get('/metrics'),
  ];
  await waitFor(() => expect(node.stdout).toMatch(/redis/i));
  await node.stop();

  const output = [node.stdout, node.stderr, ...answers.map(({ text }) => text)].join();
  const keys = [merchant.key, terminal.key, rotated.body.key, wallet.secret, cluster.adminKey];
  for (const secret of [...keys, password]) expect(output).not.toContain(secret.slice(-16));
});

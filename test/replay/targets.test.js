const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const tls = require('node:tls');
const { Codec } = require('../../dist/frames/codec');
const { exampleFile, exampleNames, loadProfile } = require('../../dist/frames/load-profile');
const { TerminalClient } = require('../../dist/tcp/client');
const support = require('../support');
const { save } = require('../capture/support/files');
const { pcap, TcpTalk } = require('../capture/support/packets');
const { startRecorder } = require('../capture/support/recorder');
const { frame, sale, terminal } = require('../capture/support/standard');
const { recording } = require('../capture/support/texts');
const { xorOf } = require('../tcp/wire');

const { createDatabase, onCleanUp, runTillgate, startCluster, startTillgate } = support;
const PROFILES = exampleNames();
const shop = save('shop.txt', recording([...terminal()('SO'), ...sale()]));
let live;
let sandbox;

async function replay(file, port, ...options) {
  const command = ['replay', file, '--json', '--target', `127.0.0.1:${port}`, ...options];
  const { status, stdout, stderr } = await runTillgate(command, {
    TILLGATE_ADMIN_KEY: live.adminKey,
  });
  return { status, stderr, ...(stdout && JSON.parse(stdout)) };
}
const adminOf = (node) => ['--admin', `http://127.0.0.1:${node.adminPort}`];
const livePayments = async () => (await live.sql('SELECT 1 FROM payments')).length;

beforeAll(async () => {
  const standard = fs.readFileSync(exampleFile('standard'), 'utf8');
  const kept = ['ISSUED', 'AUTHORIZING', 'APPROVED', 'CONFIRMED', 'CLOSED'];
  const stage = { ...Object.fromEntries(kept.map((word) => [word, word])), SCANNED: 'SEEN' };
  const changed = save('changed.yaml', `${standard}\nwords: ${JSON.stringify({ stage })}\n`);
  live = await startCluster({ redis: false });
  const databaseUrl = await createDatabase({ migrated: false });
  sandbox = await startTillgate('sandbox', {
    DATABASE_URL: databaseUrl,
    TILLGATE_DATA_DIR: support.temporaryFolder(),
    TILLGATE_ADMIN_KEY: live.adminKey,
    TILLGATE_TCP_PROFILES: [...PROFILES, changed].map((profile) => `0:${profile}`).join(),
  });
  sandbox.databaseUrl = databaseUrl;
}, 120_000);

test.each(PROFILES)('a conversation in %s is recorded, and replays clean', async (name) => {
  const port = sandbox.profilePorts[PROFILES.indexOf(name)];
  const posId = `T-${name}`;
  const admin = (target, body) =>
    live
      .admin('post', target, body, sandbox)
      .expect(201)
      .then((response) => response.body);
  await admin('/merchants', { merchantId: posId, name, channels: ['manual'] });
  const allowed = { posId, networks: ['127.0.0.1'], networkWrites: true };
  const { key } = await admin(`/merchants/${posId}/terminals`, allowed);

  const file = path.join(support.temporaryFolder(), 'shop.txt');
  const recorder = await startRecorder(file, port, ['--profile', name]);
  const address = { host: '127.0.0.1', port: recorder.port };
  const client = new TerminalClient(new Codec(loadProfile(name)), {
    ...address,
    signOn: { posId, key },
  });
  const ask = async (operation, values) =>
    (await client.ask(operation, { posId, ...values })).reply.values;
  const endings = [
    [{ type: 'approved', approvalNo: '30018842', amount: 900 }, 'confirm', 'APPROVED'],
    [{ type: 'approved', approvalNo: '30018843', amount: 900 }, 'cancel', 'REVERSED'],
    [{ type: 'expired' }, 'lookUp', 'EXPIRED'],
  ];
  for (const [event, operation, status] of endings) {
    const { transactionNo } = await ask('create', {
      orderNo: status,
      amount: 900,
      description: '커피',
    });
    await ask('lookUp', { transactionNo });
    const wallet = sandbox.http.post(`/sandbox/payments/${transactionNo}/events`);
    await wallet.auth(key, { type: 'bearer' }).send(event).expect(200);
    expect(await ask(operation, { transactionNo })).toMatchObject({ status });
  }
  client.close();
  await recorder.stop();

  expect(fs.readFileSync(file, 'utf8')).not.toContain(key);
  const result = await replay(file, port, ...adminOf(sandbox), '--segments');
  expect(result).toMatchObject({ status: 0, differences: [], skipped: 0 });
  expect(result.matched).toBeGreaterThanOrEqual(9);
});

test('a field that the gateway now answers differently is named, unless it is ignored', async () => {
  const changed = [shop, sandbox.profilePorts.at(-1), ...adminOf(sandbox)];
  expect(await replay(...changed)).toMatchObject({
    status: 1,
    frames: 6,
    matched: 5,
    differences: [
      { connection: 0, frame: 7, field: 'stage', recorded: 'SCANNED', replayed: 'SEEN' },
    ],
  });
  expect(await replay(...changed, '--ignore', 'stage')).toMatchObject({ status: 0, matched: 6 });
  const open = "SELECT 1 FROM merchants WHERE merchant_id LIKE 'replay-%' AND NOT disabled";
  expect(await support.query(sandbox.databaseUrl, open)).toEqual([]);
});

describe('a live gateway', () => {
  let till;
  beforeAll(async () => {
    const open = { posId: 'POS-0001', networks: ['127.0.0.1'], networkWrites: true };
    till = (await live.enrol({ terminal: open })).terminal;
  });

  test('gets only lookups, even with its admin key', async () => {
    const result = await replay(shop, live.node.tcpPort, ...adminOf(live.node));
    expect(result).toMatchObject({ status: 1, frames: 3, skipped: 3 });
    expect(await livePayments()).toBe(0);
    await live.node.adminHttp.post('/sandbox/v1/pos/POS-0001/payments').expect(404);
  });

  test("gets nothing of the capture's beside a sandbox's --admin", async () => {
    const result = await replay(shop, live.node.tcpPort, ...adminOf(sandbox));
    expect(result).toMatchObject({
      status: 2,
      frames: 0,
      error: expect.stringMatching(/not one sandbox/),
    });
    expect(await livePayments()).toBe(0);
  });

  test('gets writes with --allow-writes, and sign-ons with --keys', async () => {
    const keys = save('keys.csv', `\ufeffmerchantId;POSID;key\r\nshop;POS-0001;${till.key}\r\n`);
    const file = save('a.txt', recording([...terminal()('SO'), ...sale().slice(0, 4)]));
    const result = await replay(file, live.node.tcpPort, '--allow-writes', '--keys', keys);
    expect(result).toMatchObject({ status: 0, frames: 3, matched: 3 });
    expect(await livePayments()).toBe(1);
  });
});

describe('a stand-in gateway', () => {
  const ask = terminal();
  const exchanges = [ask('EC'), ask('EC')];
  const [first, second] = exchanges.map(([[, request]]) => request);
  const replies = exchanges.map(([, [, reply]]) => reply);

  async function listen(serve, certificate) {
    const server = (certificate ? tls : net).createServer({ ...certificate }, (socket) =>
      serve(socket.on('error', () => {})),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onCleanUp(() => server.close());
    return server.address().port;
  }

  test('gets two requests before it answers, if they shared a segment', async () => {
    const { segments } = new TcpTalk()
      .open()
      .send(0, first + second, [10, 30])
      .send(1, replies.join(''));
    let received = '';
    const port = await listen((socket) =>
      socket.on(
        'data',
        (bytes) => (received += bytes) === first + second && socket.write(replies.join('')),
      ),
    );
    expect(await replay(save('a.pcap', pcap(segments)), port, '--segments')).toMatchObject({
      matched: 2,
    });
  });

  test('is asked no sooner than the recorded timing allows', async () => {
    const startMs = Date.now();
    const times = [];
    const port = await listen((socket) =>
      socket.on('data', () => socket.write(replies[times.push(Date.now()) - 1])),
    );
    const file = save('a.txt', recording(exchanges.flat(), { stepMs: 100_000 }));
    expect(await replay(file, port, '--speed', '100')).toMatchObject({ matched: 2 });
    expect(times[1] - startMs).toBeGreaterThanOrEqual(2000);
  });

  test.each([
    ['a code of its own', '9999'],
    ['"pending"', '1000'],
    ['"paid"', '0000'],
  ])("that answers all with %s gets no write beside a sandbox's --admin", async (_, code) => {
    const types = new Set();
    const port = await listen((socket) =>
      socket.setEncoding('latin1').on('data', (request) => {
        types.add(request.slice(4, 6));
        socket.write(frame(request.slice(4, 28) + code.padEnd(122)));
      }),
    );
    const result = await replay(shop, port, ...adminOf(sandbox));
    expect([...types]).toEqual(['PL']);
    expect(result).toMatchObject({ status: 2, error: expect.stringMatching(/not one sandbox/) });
  });

  test('that leaves out its ACK differs', async () => {
    const [echo, echoed] = ['A14\x1c1.28\x1cP\x1c\x03', 'A15\x1c1.28\x1cP\x1c000000\x1c\x03'].map(
      (checked) => `\x02${checked}${xorOf(checked)}`,
    );
    const port = await listen((socket) => socket.once('data', () => socket.write(`${echoed}\x04`)));
    const turns = [echo, `\x06${echoed}`].map((bytes, side) => [side, bytes]);
    const result = await replay(save('a.txt', recording(turns, { profile: 'stx-lrc' })), port);
    expect(result).toMatchObject({ status: 1, differences: [{ field: 'ack' }] });
  });

  test('that speaks TLS is trusted with --ca, and not without', async () => {
    const { certFile, keyFile } = support.newCertificate();
    const [cert, key] = [certFile, keyFile].map((file) => fs.readFileSync(file));
    const answer = (socket) => socket.on('data', () => socket.write(replies[0]));
    const port = await listen(answer, { cert, key });
    const file = save('a.txt', recording(exchanges[0]));
    expect(await replay(file, port, '--ca', certFile)).toMatchObject({ status: 0, matched: 1 });
    expect(await replay(file, port, '--tls')).toMatchObject({
      status: 2,
      error: expect.stringMatching(/self.signed certificate/),
    });
  });

  test('that hangs up differs', async () => {
    const port = await listen((socket) => socket.on('data', () => socket.end()));
    const { status, differences } = await replay(save('a.txt', recording(exchanges[0])), port);
    expect([status, differences]).toMatchObject([1, [{ field: 'reply' }]]);
  });
});

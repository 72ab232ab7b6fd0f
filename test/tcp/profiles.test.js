// Every example profile on a running gateway.
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { Codec } = require('../../src/frames/codec');
const { loadProfile } = require('../../src/frames/load-profile');
const { TerminalClient } = require('../../src/tcp/client');
const { EXAMPLES, WORKED_EXAMPLE } = require('../frames/samples');
const support = require('../support');
const { Wire, xorOf } = require('./wire');

const { ROOT, newId, onCleanUp, runTillgate, startCluster, temporaryFolder, waitFor } = support;
const BYTES = { NUL: 0, STX: 2, ETX: 3, EOT: 4, ENQ: 5, ACK: 6, CR: 13, NAK: 21, FS: 28 };
const [STX, ETX, EOT, ENQ, ACK, NAK, FS] = '\x02\x03\x04\x05\x06\x15\x1c';
const posId = 'POS-0001';

let cluster, merchant, terminal, wallet, acme;
const portOf = (name) => cluster.node.profilePorts[[...EXAMPLES, acme].indexOf(name)];

beforeAll(async () => {
  acme = path.join(temporaryFolder(), 'acme.yaml');
  fs.writeFileSync(acme, WORKED_EXAMPLE);
  const TILLGATE_TCP_PROFILES = [...EXAMPLES, acme].map((name) => `0:${name}`).join(', ');
  cluster = await startCluster({ env: { TILLGATE_TCP_PROFILES } });
  ({ merchant, terminal, wallet } = await cluster.enrol({
    terminal: { posId, networks: ['127.0.0.1'], networkWrites: true },
  }));
  await cluster.sql(
    `INSERT INTO payments (transaction_no, merchant_id, pos_id, order_no, status, stage, amount,
       currency, channels, channel, approval_no, created_at, approved_at, expires_at)
     VALUES ('25010284719305562841', $1, $2, 'A-1042', 'APPROVED', 'APPROVED', 12000, 'KRW', '{}',
       'bank', '30018842', '2025-01-02 15:04:05Z', '2025-01-02 15:04:09Z', '2025-01-02 15:06:05Z')`,
    [merchant.merchantId, posId],
  );
});

const bytesOf = (text) =>
  text.replaceAll('·', ' ').replace(/<(\w+)(?:×(\d+))?>/g, (_, name, times = 1) => {
    return name === 'LRC' ? '?' : String.fromCharCode(BYTES[name] ?? `0x${name}`).repeat(times);
  });

async function play(name, write) {
  const sample = fs.readFileSync(path.join(ROOT, `profiles/conversations/${name}.txt`), 'utf8');
  const wire = await Wire.to(portOf(name));
  for (const [, arrow, text] of sample.matchAll(/^([→←]) (.*)$/gm)) {
    let bytes = bytesOf(text);
    if (arrow === '→') await write(wire, bytes);
    else if (text === 'closes') expect(await wire.rest()).toBe('');
    else {
      const received = await wire.read(bytes.length);
      if (text.endsWith('<LRC>')) {
        const timed = bytes.replace('?'.repeat(12), (_, at) => received.slice(at, at + 12));
        bytes = timed.slice(0, -1) + xorOf(timed.slice(1, -1));
      }
      expect(received).toBe(bytes);
    }
  }
  wire.socket.end();
  expect(await wire.rest()).toBe('');
}

const paymentsOf = (orderNo) =>
  cluster.sql('SELECT status, description FROM payments WHERE order_no = $1', [orderNo]);

describe.each(EXAMPLES)('%s', (name) => {
  test('plays its sample conversation byte for byte', () =>
    play(name, (wire, bytes) => wire.write(bytes)));

  test('plays it a byte at a time', () =>
    play(name, async (wire, bytes) => {
      for (const byte of bytes) {
        wire.write(byte);
        // The pause keeps the kernel from merging the bytes again.
        await sleep(1);
      }
    }));

  test('takes a sale, in which a repeat has no second effect', async () => {
    const options = { host: '127.0.0.1', port: portOf(name), signOn: terminal };
    const client = new TerminalClient(new Codec(loadProfile(name)), options);
    onCleanUp(() => client.close());
    const ask = async (...request) => (await client.ask(...request)).reply.values;
    const order = { posId, orderNo: newId('A'), amount: 4500, description: '김밥 2줄' };
    const { request, reply } = await client.ask('create', order);
    const { transactionNo, qr } = reply.values;
    expect(qr).toContain(transactionNo);
    expect((await client.send(request.frame)).reply.values.transactionNo).toBe(transactionNo);

    const payment = { posId, transactionNo, amount: 4500 };
    expect(await ask('lookUp', payment)).toMatchObject({ responseCode: '1000', status: 'PENDING' });
    await wallet.approve(payment).expect(200);
    expect(await ask('lookUp', payment)).toMatchObject({
      responseCode: '0000',
      status: 'APPROVED',
      amount: 4500,
      approvalNo: '30018842',
    });
    expect(await ask('cancel', payment)).toMatchObject({ responseCode: '2004' });
    expect(await paymentsOf(order.orderNo)).toEqual([
      { status: 'REVERSED', description: '김밥 2줄' },
    ]);
  });
});

describe('handshakes', () => {
  const lrcFrame = (...fields) => STX + fields.join(FS) + ETX + xorOf(fields.join(FS) + ETX);
  const echo = (id = posId) => lrcFrame('A14', '1.28', id, '');
  const echoed = (id = posId) => lrcFrame('A15', '1.28', id, '000000', '');
  const vanFrame = (type, ...fields) => {
    const body = [`${type}${posId.padEnd(16)}250103000410000001`, ...fields, ETX].join(FS);
    const counted = String(body.length).padStart(4, '0') + body;
    return STX + counted + xorOf(counted);
  };
  async function readVanFrame(wire) {
    const head = await wire.read(5);
    return (await wire.read(Number(head.slice(1)) + 1)).split(FS);
  }

  test('a request that is sent again before its reply is acknowledged twice and done once', async () => {
    const wire = await Wire.to(portOf('stx-lrc'));
    const create = lrcFrame('T00', '1.28', posId, 'twice', '100', '');
    wire.write(create + create);
    wire.socket.end();
    const received = await wire.rest();
    expect(received.slice(0, 3)).toBe(ACK + ACK + STX);
    expect(received.match(/T01/g)).toHaveLength(1);
    expect(await paymentsOf('twice')).toHaveLength(1);
  });

  test('an ACK and the next frame in one write are told apart', async () => {
    const wire = await Wire.to(portOf('stx-lrc'));
    wire.write(echo());
    expect(await wire.read(1 + echoed().length)).toBe(ACK + echoed());
    wire.write(ACK + echo());
    expect(await wire.read(2 + echoed().length)).toBe(EOT + ACK + echoed());
  });

  test('500 frames in one write are each acknowledged and answered', async () => {
    const wire = await Wire.to(portOf('stx-lrc'));
    const ids = Array.from({ length: 500 }, (_, index) => `P${index}`);
    wire.socket.end(ids.map(echo).join(''), 'latin1');
    expect(await wire.rest()).toBe(ids.map((id) => ACK + echoed(id)).join(''));
  });

  test('a reply is sent again when no ACK comes, three times in all, and gets no EOT', async () => {
    const wire = await Wire.to(portOf('stx-lrc'));
    wire.write(echo());
    expect(await wire.read(1 + 2 * echoed().length)).toBe(ACK + echoed() + echoed());
    wire.write(NAK + NAK);
    expect(await wire.rest()).toBe(echoed());
  });

  test('three damaged frames in a row close the connection', async () => {
    const wire = await Wire.to(portOf('stx-lrc'));
    wire.write(`${echo().slice(0, -1)}\xff`.repeat(4));
    expect(await wire.rest()).toBe(NAK + NAK + NAK);
  });

  test('a net cancel is heard on the connection whose EOT did not come', async () => {
    const wire = await Wire.to(portOf('van-enq'));
    expect(await wire.read(1)).toBe(ENQ);
    wire.write(vanFrame('Q10', 'no-eot', '100', ''));
    expect((await readVanFrame(wire))[1]).toBe('1000');
    wire.write(ACK + ACK + vanFrame('Q40', '', 'no-eot'));
    expect((await readVanFrame(wire))[1]).toBe('2003');
    wire.write(ACK + ACK + ACK);
    expect(await wire.rest()).toBe(EOT);
  });

  test('a stopping node waits for the ACKs, and sends its EOT', async () => {
    const node = await cluster.addNode({ TILLGATE_TCP_PROFILES: '0:van-enq' });
    const [wire, silent] = await Promise.all([1, 2].map(() => Wire.to(node.profilePorts[0])));
    await Promise.all([wire.read(1), silent.read(1)]);
    wire.write(vanFrame('Q90'));
    await readVanFrame(wire);
    const stopped = node.stop();
    await silent.closed;
    wire.write(ACK + ACK + ACK);
    expect(await wire.rest()).toBe(EOT);
    expect(await stopped).toBe(0);
  });
});

describe('tillgate send', () => {
  const send = (name, ...args) =>
    runTillgate(['send', ...args, '--profile', name, '--to', `127.0.0.1:${portOf(name)}`]);

  test('shows both frames field by field, and never the key', async () => {
    const { status, stdout } = await send(
      'standard',
      ...['PL', `posId=${posId}`, 'transactionNo=25010284719305562841', '--key', terminal.key],
    );
    expect(stdout).toMatch(/^ +28 +64 +key +\*{52}$/m);
    expect(stdout).toMatch(/^ +28 +20 +transactionNo +25010284719305562841$/m);
    expect(stdout).toMatch(/^ +52 +10 +status +APPROVED$/m);
    expect(stdout).not.toContain(terminal.key.slice(4, 20));
    expect(status).toBe(0);
  });

  test("polls until there is a result, in the manual's own profile", async () => {
    const order = [`posId=${posId}`, 'orderNo=polled', 'amount=700'];
    const sending = send(acme, 'create', ...order, '--poll', '--interval', '0.05', '--json');
    const [{ transaction_no: transactionNo }] = await waitFor(async () => {
      const rows = await cluster.sql("SELECT * FROM payments WHERE order_no = 'polled'");
      return rows.length > 0 && rows;
    });
    await wallet.approve({ transactionNo, amount: 700 }).expect(200);
    const { status, stdout } = await sending;
    expect(JSON.parse(stdout.trim().split('\n').at(-1))).toMatchObject({
      direction: 'reply',
      fields: { responseCode: '0000', transactionNo, approvalNo: '30018842' },
    });
    expect(status).toBe(0);
  });

  test.each([
    [1, /4042: No such payment/, ['lookUp', `posId=${posId}`, `transactionNo=${'0'.repeat(20)}`]],
    [2, /0300 needs transactionNo=/, ['lookUp', `posId=${posId}`]],
    [2, /posId does not fit in 16 bytes/, ['echo', `posId=${'x'.repeat(17)}`]],
    [2, /no request PL. It has 0200 \(create\)/, ['PL']],
  ])('exits with %i and says %s', async (expected, words, args) => {
    const { status, stdout, stderr } = await send('stx-cr', ...args);
    expect(stdout + stderr).toMatch(words);
    expect(status).toBe(expected);
  });
});

test('a trace shows one terminal, without its key, until it is turned off', async () => {
  const traced = await cluster.addTerminal(merchant);
  const setTrace = (trace) =>
    cluster.admin('patch', `/terminals/${traced.posId}`, { trace }).expect(200);
  const lines = () => cluster.node.logs.filter(({ message }) => message === 'Frame');
  const tcp = await support.TcpTerminal.signedOn(cluster.node, terminal);
  await setTrace(true);
  await waitFor(async () => (await tcp.signOn(traced)) && lines().length > 1);
  await tcp.ask('EC');
  await tcp.ask('PC', { posId: traced.posId, orderNo: traced.key.slice(0, 32), amount: 'x' });
  await waitFor(() => lines().some(({ fields }) => fields.responseCode === '4000'));

  expect(lines().slice(0, 2)).toMatchObject([
    { direction: 'request', fields: { type: 'SO', key: '*'.repeat(52) } },
    { direction: 'reply', fields: { type: 'SO', responseCode: '0000' } },
  ]);
  expect(new Set(lines().map((line) => line.posId))).toEqual(new Set([traced.posId]));
  const secret = traced.key.slice(4, 20);
  expect(cluster.node.stdout).not.toContain(secret);
  expect(cluster.node.stdout).not.toContain(Buffer.from(secret).toString('hex'));

  await setTrace(false);
  await waitFor(async () => {
    const { seq } = await tcp.ask('EC', { posId: traced.posId });
    const logged = cluster.node.logs.length;
    // Its log line comes after any that the echo caused.
    await tcp.ask('ZZ');
    await waitFor(() => cluster.node.logs.slice(logged).some(({ level }) => level === 'warn'));
    return !lines().some(({ fields }) => fields.seq === seq);
  });
});

test('a mistake in a profile stops the start, with its file, line and field', async () => {
  const file = path.join(temporaryFolder(), 'wrong.yaml');
  const source = WORKED_EXAMPLE.replace('approvalNo, width: 32', 'approvalNo, width: 8');
  fs.writeFileSync(file, source);
  const line = 1 + source.split('\n').findIndex((text) => text.includes('approvalNo'));
  const env = {
    DATABASE_URL: cluster.databaseUrl,
    TILLGATE_ADMIN_KEY: cluster.adminKey,
    TILLGATE_TCP_PROFILES: `0:${file}`,
  };
  for (const args of [['serve'], ['profile', 'check', file]]) {
    const { status, stderr } = await runTillgate(args, env);
    expect(stderr).toContain(`${file}:${line}: groups.result.approvalNo is too narrow`);
    expect(status).toBe(2);
  }
});

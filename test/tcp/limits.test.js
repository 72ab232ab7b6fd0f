const { once } = require('node:events');
const { HttpTill, TcpTerminal, startCluster, waitFor } = require('../support');
const { Wire } = require('./wire');

let cluster, merchant, terminal, payment;
beforeAll(async () => {
  cluster = await startCluster();
  ({ merchant, terminal } = await cluster.enrol());
  payment = await new HttpTill(cluster.node, terminal).newPayment();
});

const closedFor = (node, reason) => node.metric('tillgate_tcp_closed_total', { reason });

test('10,000 silent connections do not keep a terminal out, or push one out', async () => {
  const { node } = cluster;
  const early = await TcpTerminal.signedOn(node, terminal);
  // Where the file limit is lower, so is the gateway's, and the same rule makes room.
  const room = Math.min(10_000, await node.metric('tillgate_tcp_connections_max'));
  const silent = [];
  while (silent.length < room) {
    silent.push(...(await Promise.all(Array.from({ length: 50 }, () => Wire.to(node.tcpPort)))));
  }
  const late = await TcpTerminal.signedOn(node, terminal);
  expect((await late.lookUp(payment)).code).toBe('1000');
  expect((await early.lookUp(payment)).code).toBe('1000');
  expect(await closedFor(node, 'crowdedOut')).toBeGreaterThan(0);
  for (const { socket } of silent) socket.resetAndDestroy();
  await waitFor(
    async () => (await node.metric('tillgate_tcp_connections', { state: 'stranger' })) === 0,
  );
});

test('a client that does not read is not read, and loses no reply', async () => {
  const tcp = await TcpTerminal.signedOn(cluster.node, terminal);
  const other = await TcpTerminal.signedOn(cluster.node, terminal);
  const { socket } = tcp;
  socket.pause().removeAllListeners('data');
  // A refusal of this type takes 662 bytes, so unread replies would soon be a lot of memory.
  const requests = Buffer.concat(Array(500).fill(Buffer.from('0002PC')));
  const total = 60_000;
  for (let sent = 0; sent < total; sent += 500) socket.write(requests);

  const refused = () => cluster.node.metric('tillgate_refusals_total', { code: '4000' });
  let previous;
  await waitFor(
    async () => {
      expect((await other.lookUp(payment)).code).toBe('1000');
      return previous === (previous = await refused()) && previous > 0;
    },
    { intervalMs: 200 },
  );
  // The kernel's buffers hold some megabytes.
  expect(previous).toBeLessThan(total / 2);

  let received = 0;
  socket.on('data', (bytes) => (received += bytes.length)).resume();
  await once(socket.end(), 'close');
  expect(received).toBe(662 * total);
});

test('a reset in the middle of a frame frees the connection and harms nobody', async () => {
  const count = () => cluster.node.metric('tillgate_tcp_connections');
  const tcp = await TcpTerminal.signedOn(cluster.node, terminal);
  const rude = await TcpTerminal.signedOn(cluster.node, terminal);
  const before = await count();
  rude.socket.write('0044PL0000', () => rude.socket.resetAndDestroy());
  await waitFor(async () => (await count()) < before);
  expect((await tcp.lookUp(payment)).code).toBe('1000');
});

test('a concentrator may open with hundreds of waits, which hold up nothing', async () => {
  const networks = ['127.0.0.1'];
  const tcp = await TcpTerminal.connect(cluster.node, terminal);
  const waits = [];
  for (let index = 0; index < 4; index++) {
    const own = await cluster.addTerminal(merchant, { networks });
    const held = await new HttpTill(cluster.node, own).newPayment();
    waits.push(...Array(30).fill(tcp.frame('PW', { ...held, after: 1, wait: 60 })));
  }
  tcp.socket.write(Buffer.concat(waits));
  expect(await tcp.ask('EC')).toMatchObject({ type: 'EC', code: '0000' });
});

describe('with small limits', () => {
  let node;
  beforeAll(async () => {
    node = await cluster.addNode({
      TILLGATE_TCP_MAX_CONNECTIONS: '4',
      TILLGATE_TCP_FRAME_SECONDS: '1',
      TILLGATE_TCP_IDLE_SECONDS: '3',
    });
  });

  test('slow frames and idle connections are closed, but not those that keep alive or wait', async () => {
    const [slow, idle, alive, waiting] = await Promise.all(
      [1, 2, 3, 4].map(() => TcpTerminal.signedOn(node, terminal)),
    );
    const refused = await Wire.to(node.tcpPort);
    expect(await refused.rest()).toBe('');
    expect(await closedFor(node, 'full')).toBe(1);

    const held = waiting.ask('PW', { ...payment, after: 1, wait: 5 });
    slow.socket.write('9999');
    const dripping = setInterval(() => {
      if (slow.socket.writable) slow.socket.write('x');
      alive.socket.write('0000');
    }, 200);
    await Promise.all([slow.closed, idle.closed, held]).finally(() => clearInterval(dripping));
    expect((await held).code).toBe('1000');
    expect(alive.socket.closed).toBe(false);
    expect([await closedFor(node, 'slowFrame'), await closedFor(node, 'idle')]).toEqual([1, 1]);
  });
});

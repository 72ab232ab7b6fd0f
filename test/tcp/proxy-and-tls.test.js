const { once } = require('node:events');
const fs = require('node:fs');
const tls = require('node:tls');
const supertest = require('supertest');
const { startHaproxy } = require('../../scripts/servers');
const support = require('../support');
const { Wire } = require('./wire');

const { HttpTill, TcpTerminal, newCertificate, onCleanUp, runTillgate, startCluster } = support;

// The proxy connects from 127.0.0.1, and terminals from these.
const SHOP = '127.0.0.5';
const ELSEWHERE = '127.0.0.6';

let cluster, secure, terminal, payment, certFile, keyFile, ca;

beforeAll(async () => {
  ({ certFile, keyFile } = newCertificate());
  ca = fs.readFileSync(certFile);

  const env = {
    TILLGATE_TRUSTED_PROXIES: '127.0.0.1/32',
    TILLGATE_TCP_PROFILES: '0:van-enq',
    TILLGATE_TLS_CERT: certFile,
    TILLGATE_TLS_KEY: keyFile,
  };
  cluster = await startCluster({ redis: false, env, nodes: 0 });
  await cluster.addNode({ TILLGATE_TLS_LISTENERS: '0' });
  secure = await cluster.addNode();
  const networks = [SHOP, '127.0.0.1', '10.0.0.0/8', '2001:db8::/32'];
  ({ terminal } = await cluster.enrol({ terminal: { networks } }));
  payment = await new HttpTill(cluster.node, terminal).newPayment();
});

async function overTls(port, localAddress) {
  const socket = tls.connect({ host: '127.0.0.1', port, localAddress, ca });
  onCleanUp(() => socket.destroy());
  await once(socket, 'secureConnect');
  return new TcpTerminal(socket, terminal);
}

describe.each(['send-proxy', 'send-proxy-v2'])('behind HAProxy with %s', (option) => {
  async function proxyTo(port) {
    const haproxy = await startHaproxy(`127.0.0.1:${port} ${option} check`);
    onCleanUp(() => haproxy.stop());
    return haproxy.port;
  }

  test("a terminal is known by its own address, and never by the proxy's", async () => {
    const tcpPort = await proxyTo(cluster.node.tcpPort);
    const codes = [];
    for (const localAddress of [SHOP, ELSEWHERE, '127.0.0.1']) {
      const tcp = await TcpTerminal.connect({ tcpPort }, terminal, { localAddress });
      codes.push((await tcp.lookUp(payment)).code);
    }
    expect(codes).toEqual(['1000', '4010', '4010']);
  });

  test('TLS passes through', async () => {
    const tcp = await overTls(await proxyTo(secure.tcpPort), SHOP);
    expect((await tcp.lookUp(payment)).code).toBe('1000');
  });

  test('a gateway that speaks first does so inside TLS', async () => {
    const port = await proxyTo(cluster.node.profilePorts[0]);
    const args = ['send', 'echo', '--profile', 'van-enq', '--to', port, '--ca', certFile];
    expect((await runTillgate(args)).stdout).toMatch(/^← <ENQ>.*← <EOT>\n0000: Done\n$/s);
  });
});

describe('a PROXY header', () => {
  const v2 = (hex) => Buffer.from(`0d0a0d0a000d0a515549540a${hex}`, 'hex');

  test.each([
    ['1000', 'PROXY TCP4 10.0.0.1 10.0.0.2 4000 7700\r\n'],
    ['1000', 'PROXY TCP6 ::ffff:10.0.0.1 ::1 4000 7700\r\n'],
    ['1000', v2(`21210028${'20010db8'.repeat(8)}0fa01e1404000100`)],
    ['4010', 'PROXY TCP4 11.0.0.1 10.0.0.2 4000 7700\r\n'],
    ['4010', 'PROXY UNKNOWN\r\n'],
    ['4010', v2('2011000c0a0000010a0000020fa01e14')],
  ])('leads to %s, in one write with a frame and a half-close: case %#', async (code, header) => {
    const tcp = await TcpTerminal.connect(cluster.node, terminal);
    tcp.socket.end(Buffer.concat([Buffer.from(header), tcp.frame('PL', payment)]));
    expect((await tcp.readReply()).code).toBe(code);
    await tcp.closed;
  });

  test.each([
    ['must come from a trusted proxy', '0000', '127.0.0.1'],
    ['must be well formed', 'PROXY TCP4 10.0.0.256 10.0.0.2 1 2\r\n0000', '127.0.0.1'],
    ['is not taken from anyone else', 'PROXY TCP4 10.0.0.1 10.0.0.2 1 2\r\n0000', ELSEWHERE],
  ])('%s', async (_, bytes, localAddress) => {
    const wire = await Wire.to(cluster.node.tcpPort, { localAddress });
    wire.write(bytes);
    expect(await wire.rest()).toBe('');
  });
});

describe('TLS', () => {
  const https = (port, target) => supertest(`https://127.0.0.1:${port}`).get(target).ca(ca);

  test('serves both HTTP ports', async () => {
    const target = `/v1/pos/${terminal.posId}/payments/${payment.transactionNo}`;
    await https(secure.httpPort, target)
      .auth(terminal.key, { type: 'bearer' })
      .expect(200, payment);
    await https(secure.adminPort, '/readyz').expect(200);
    await expect(secure.http.get('/readyz')).rejects.toThrow();
  });

  test('closes a terminal that speaks in the clear, and says why', async () => {
    const tcp = await TcpTerminal.connect(secure, terminal, { localAddress: SHOP });
    await expect(tcp.lookUp(payment)).rejects.toThrow('closed');
    await support.waitFor(() => secure.stdout.includes('whose TLS failed'));
  });

  test('answers a client that half-closes', async () => {
    const tcp = await overTls(secure.tcpPort, SHOP);
    tcp.socket.end(tcp.frame('PL', payment));
    expect((await tcp.readReply()).code).toBe('1000');
  });

  test.each([
    [/needs both/, () => ({ TILLGATE_TLS_CERT: certFile })],
    [/its unencrypted key/, () => ({ TILLGATE_TLS_CERT: certFile, TILLGATE_TLS_KEY: certFile })],
    [/has 7709/, () => ({ ...cluster.env, TILLGATE_TLS_LISTENERS: 'http,7709' })],
  ])('a wrong setting stops the start: %s', async (words, settings) => {
    const env = { DATABASE_URL: cluster.databaseUrl, TILLGATE_ADMIN_KEY: cluster.adminKey };
    const { status, stderr } = await runTillgate(['serve'], { ...env, ...settings() });
    expect(stderr).toMatch(words);
    expect(status).toBe(2);
  });
});

test("a proxy's health checks are not logged as malformed frames", async () => {
  const node = await cluster.addNode({ TILLGATE_TLS_LISTENERS: '0' });
  // The node is held still, so that the reset is there before it accepts.
  node.child.kill('SIGSTOP');
  const { socket } = await TcpTerminal.connect(node, terminal);
  socket.write('PROXY UNKNOWN\r\n', () => socket.resetAndDestroy());
  await once(socket, 'close');
  node.child.kill('SIGCONT');
  const tcp = await TcpTerminal.connect(node, terminal, { localAddress: SHOP });
  expect((await tcp.lookUp(payment)).code).toBe('1000');
  await node.stop();
  expect(node.stdout).not.toContain('malformed');
});

test('a node stops in good order with plain, proxied and TLS connections open', async () => {
  const plain = await TcpTerminal.connect(cluster.node, terminal, { localAddress: SHOP });
  const proxied = await TcpTerminal.connect(cluster.node, terminal);
  proxied.socket.write(`PROXY TCP4 ${SHOP} 127.0.0.1 1 2\r\n`);
  // One that has sent no header, and one that has not begun its TLS.
  await TcpTerminal.connect(cluster.node, terminal);
  await Wire.to(cluster.node.profilePorts[0], { localAddress: SHOP });
  const tills = [plain, proxied, await overTls(secure.tcpPort, SHOP)];
  for (const till of tills) expect((await till.lookUp(payment)).code).toBe('1000');

  for (const node of [cluster.node, secure]) {
    expect(await node.stop()).toBe(0);
    expect(node.stdout).not.toContain('Cut connections');
  }
});

// The fleet and its HTTP client, against servers that misbehave as proxies and slow gateways do.
const { once } = require('node:events');
const http = require('node:http');
const net = require('node:net');
const { setImmediate: nextTurn } = require('node:timers/promises');
const { Fleet, NOT_SENT } = require('../../dist/load/fleet');
const { HttpLink } = require('../../dist/load/http-link');
const { Meter } = require('../../dist/load/meter');
const { onCleanUp, waitFor } = require('../support');

const TERMINAL = { posId: 'POS-1', key: 'key', transactionNo: '1' };
const POLL = { operation: 'lookUp', transactionNo: '1' };
const PENDING = { code: '1000', fields: {} };

test('polls keep their schedule while nothing is answered, up to a bound', async () => {
  const held = [];
  const link = { send: () => new Promise((resolve) => held.push(resolve)) };
  const seen = [];
  const fleet = new Fleet([TERMINAL, { posId: 'idle' }], [link], (one) => seen.push(one));
  const polling = fleet.poll({ perSecond: 1000, seconds: 0.1, maxInFlight: 80 });
  await waitFor(() => held.length + seen.length === 100);
  for (const answer of held) answer(PENDING);
  await polling;

  expect(seen.filter(({ answer }) => answer === NOT_SENT)).toHaveLength(20);
  const times = seen.map(({ dueAtMs }) => dueAtMs).sort((a, b) => a - b);
  times.forEach((timeMs, index) => expect(timeMs - times[0]).toBeCloseTo(index));
  expect(seen.every(({ terminal }) => terminal === TERMINAL)).toBe(true);
});

test('latency counts from when a poll was due, not from when it was sent', () => {
  const meter = new Meter(3600);
  const dueAtMs = performance.now();
  for (let lateMs = 1; lateMs <= 100; lateMs++) {
    const answer = lateMs > 98 ? { code: '5030' } : PENDING;
    const sentAtMs = dueAtMs + lateMs;
    meter.observe({ request: POLL, answer, dueAtMs, sentAtMs, answeredAtMs: sentAtMs });
  }
  const { operations, failureCodes, periods } = meter.readings;
  expect(Object.values(operations.lookUp).map(Math.round)).toEqual([100, 2, 50, 95, 99, 100]);
  expect(failureCodes).toEqual({ 5030: 2 });
  expect(periods).toHaveLength(20);
});

/** With one connection, so that a second request waits for the first. */
async function linkTo(server, prefix = '') {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const link = new HttpLink(new URL(`http://127.0.0.1:${server.address().port}${prefix}`), 1);
  onCleanUp(() => [link.close(), server.close()]);
  return link;
}

const OK = 'HTTP/1.1 200 OK\r\n';
const BODY = '{"responseCode":"1000"}';

// prettier-ignore
test.each([
  ['with a length', `${OK}content-length: 23\r\n\r\n${BODY}`, '1000'],
  ['in chunks', `${OK}Transfer-Encoding: chunked\r\n\r\n3\r\n{"r\r\n14\r\n${BODY.slice(3)}\r\n0\r\n\r\n`, '1000'],
  ['that ends its connection', `${OK}Connection: close\r\nContent-Length: 23\r\n\r\n${BODY}`, '1000'],
  ["that is a proxy's page", 'HTTP/1.0 502 Bad Gateway\r\nConnection: close\r\n\r\n<html>', 'HTTP 502'],
  ['that is cut short', `${OK}Connection: close\r\nContent-Length: 99\r\n\r\n${BODY}`, 'no answer'],
])('a response %s, a byte at a time', async (_, response, code) => {
  const server = net.createServer({ noDelay: true }, (socket) => {
    socket.on('error', () => {}).on('data', async () => {
      for (const byte of response) await nextTurn(socket.write(byte));
      if (response.includes('close')) socket.end();
    });
  });
  const link = await linkTo(server);
  const answers = await Promise.all([link.send(TERMINAL, POLL), link.send(TERMINAL, POLL)]);
  expect(answers.map((answer) => answer.code)).toEqual([code, code]);
});

test('ten seconds fail a request, even one that still waits for a connection', async () => {
  const asked = [];
  const server = http.createServer(({ url }, response) => {
    if (asked.push(url) > 1) response.end(BODY);
  });
  let connections = 0;
  server.on('connection', () => connections++);
  const link = await linkTo(server, '/gateway/');
  const poll = (transactionNo) => link.send(TERMINAL, { ...POLL, transactionNo });
  const timers = jest.spyOn(global, 'setTimeout');
  const unanswered = ['sent', ...Array(20).fill('queued')].map(poll);
  const deadlines = timers.mock.calls.filter(([, delayMs]) => delayMs === 10_000);
  timers.mockRestore();

  await once(server, 'request');
  for (const [expire] of deadlines) expire();
  expect((await Promise.all(unanswered)).map(({ code }) => code)).toEqual(
    Array(21).fill('no answer'),
  );
  expect((await poll('later')).code).toBe('1000');
  expect(asked).toEqual(['sent', 'later'].map((name) => `/gateway/v1/pos/POS-1/payments/${name}`));
  expect(connections).toBeLessThanOrEqual(3);
});

test('closing a link ends its requests, and refuses later ones', async () => {
  const server = http.createServer();
  const link = await linkTo(server);
  const answers = [link.send(TERMINAL, POLL), link.send(TERMINAL, POLL)];
  await once(server, 'request');
  link.close();
  answers.push(link.send(TERMINAL, POLL));
  expect((await Promise.all(answers)).map(({ code }) => code)).toEqual(Array(3).fill('no answer'));
});

const fc = require('fast-check');
const { FLAGS, GATEWAY, pcap, START_MS, TERMINAL, TcpTalk } = require('./support/packets');
const { read } = require('./support/read');
const { COFFEE, frame, sale, terminal } = require('./support/standard');

const turns = sale();
const SEEDED = { seed: 6, numRuns: 150 };
const sizes = fc.array(fc.integer({ min: 3, max: 200 }), { minLength: 1, maxLength: 6 });
const seq = fc.oneof(fc.nat(2 ** 31), fc.integer({ min: 2 ** 32 - 900, max: 2 ** 32 - 1 }));
const inConnection = (number, list) => list.map(([side, bytes]) => [side, bytes, number]);
const byTime = (...talks) => talks.flatMap((talk) => talk.segments).sort((a, b) => a.atMs - b.atMs);

test('any segmentation, duplication, overlap and reordering gives the same frames', () =>
  fc.assert(
    fc.asyncProperty(
      fc.record({ first: sizes, again: sizes, seqs: fc.tuple(seq, seq), handshake: fc.boolean() }),
      fc.infiniteStream(fc.nat(12)),
      async ({ first, again, seqs, handshake }, numbers) => {
        const next = () => numbers.next().value;
        const talk = (cut) => new TcpTalk({ seqs }).open().say(turns, cut).close().segments;
        const placed = (list) =>
          list.map((segment, index) => ({ segment, at: index / list.length + next() / 50 }));
        const copies = [...placed(talk(first)), ...placed(talk(again))].filter(() => next() < 4);
        const shuffled = [...placed(talk(first)), ...copies]
          .sort((a, b) => a.at - b.at)
          .map(({ segment }) => ({ ...segment, atMs: START_MS }))
          .filter(({ flags }) => handshake || !(flags & FLAGS.syn));
        expect(await read(pcap(shuffled))).toMatchObject({ turns, holes: [], skipped: [] });
      },
    ),
    SEEDED,
  ));

test('any lost segment is one hole, and costs only the frame that it was in', () =>
  fc.assert(
    fc.asyncProperty(sizes, fc.nat(), async (cut, choice) => {
      const talk = new TcpTalk().open();
      const owners = turns.flatMap(([side, bytes], turn) => {
        const before = talk.segments.length;
        return talk
          .send(side, bytes, cut)
          .segments.slice(before)
          .map((segment) => [segment, turn]);
      });
      const [lost, turn] = owners[choice % owners.length];
      const result = await read(pcap(talk.close().segments.filter((segment) => segment !== lost)));
      expect(result.turns).toEqual(turns.toSpliced(turn, 1));
      expect(result.holes).toEqual([
        expect.stringMatching(`^${lost.payload.length} byte.* packet`),
      ]);
    }),
    SEEDED,
  ));

test('frames cut by the start and the end are skipped, and are no holes', async () => {
  const { segments } = new TcpTalk().say(turns, [20]);
  const result = await read(pcap(segments.slice(1, -1)));
  expect(result).toMatchObject({ turns: turns.slice(1, -1), holes: [] });
  expect(result.skipped).toEqual([
    '8 bytes skipped, as the capture began inside a frame.',
    '140 bytes skipped, as the capture ended inside a frame.',
  ]);
});

test('a keep-alive byte is not data', async () => {
  const talk = new TcpTalk().open().say(turns.slice(0, 4));
  talk.seqs[0] -= 1;
  talk.send(0, 'X').say(turns.slice(4)).close();
  expect(await read(pcap(talk.segments))).toMatchObject({ turns, skipped: [] });
});

test.each([
  ['new', [9e8, 7e8]],
  ['the same', [1000, 5000]],
])('ports used again with %s sequence numbers are a new connection', async (_, seqs) => {
  const clock = { ms: START_MS };
  const first = new TcpTalk({ clock }).open().say(turns).close();
  const second = new TcpTalk({ clock, seqs }).open().say(turns).close();
  expect((await read(pcap(byTime(first, second)))).turns).toEqual([
    ...turns,
    ...inConnection(1, turns),
  ]);
});

test('a connection that began before the capture keeps its place in time', async () => {
  const clock = { ms: START_MS };
  const old = new TcpTalk({ clock }).say(turns.slice(0, 2));
  const young = new TcpTalk({ clock, ends: [{ ...TERMINAL, port: 40001 }, GATEWAY] });
  young.open().say(turns.slice(2, 4));
  old.say(turns.slice(4));
  const numbers = [0, 0, 1, 1, 0, 0, 0, 0, 0, 0];
  const result = await read(pcap(byTime(old, young)));
  expect(result.turns).toEqual(turns.map(([side, bytes], at) => [side, bytes, numbers[at]]));
});

test.each([
  'PROXY TCP4 198.51.100.7 192.0.2.1 5000 7700\r\n',
  '\r\n\r\n\0\r\nQUIT\n\x21\x11\0\x0c\xc6\x33\x64\x07\xc0\0\x02\x01\x13\x88\x1e\x14',
])('a PROXY header names the terminal, and is no frame (%#)', async (header) => {
  const result = await read(pcap(new TcpTalk().open().send(0, header, [5]).say(turns).segments));
  expect(result).toMatchObject({ turns, skipped: [] });
  expect(result.frames[0].connection.proxiedFor).toBe('198.51.100.7');
});

describe('beside other traffic', () => {
  const clock = { ms: START_MS };
  const to = (port, from) =>
    new TcpTalk({
      clock,
      ends: [
        { ...TERMINAL, port: from },
        { ...GATEWAY, port },
      ],
    }).open();
  const unknown = [
    [0, frame('ZZ000001POS-0001        ')],
    [1, frame('ZZ000001POS-0001        4000')],
  ];
  const web = to(80, 1).send(0, `POST / HTTP/1.1\r\n\r\n${turns[0][1]}`).send(1, 'HTTP/1.1 200 OK');
  const secure = to(443, 2).send(0, '\x16\x03\x01\0\x05hello');
  const faulty = to(51000, 3).say(unknown).close();
  const ours = to(51000, 4).say(turns);
  const udp = ours.segments.map((segment) => ({ ...segment, protocol: 17 }));
  const file = pcap([...udp, ...byTime(web, secure, faulty, ours)]);

  test("the gateway's connections are found on any port, even one with only a faulty frame", async () => {
    expect((await read(file)).turns).toEqual([
      ...inConnection(0, unknown),
      ...inConnection(1, turns),
    ]);
  });

  test('a port overrules', async () => {
    const both = pcap(byTime(ours, to(7700, 5).say(turns.slice(0, 2))));
    expect((await read(both)).notes).toEqual([expect.stringContaining('--port')]);
    expect((await read(both, { port: 7700 })).turns).toEqual(turns.slice(0, 2));
  });

  test('TLS is met with the advice to record', async () => {
    await expect(read(file, { port: 443 })).rejects.toThrow(/TLS.*tillgate record/);
  });
});

test('a short snap length is named, even if it leaves no frame', async () => {
  const { segments } = new TcpTalk().open().say(turns).close();
  const advice = /snap length kept only \d+ bytes.*tcpdump -s 0/;
  expect((await read(pcap(segments, { snapLength: 96 }))).holes[0]).toMatch(advice);
  await expect(read(pcap(segments, { snapLength: 60 }))).rejects.toThrow(advice);
});

test('a reply finds its request when it overtakes a wait', async () => {
  const ask = terminal();
  const [wait, released] = ask('PW', { ...COFFEE, after: 1, wait: 9 }, 'PENDING SCANNED 2');
  const { segments } = new TcpTalk().open().say([wait, ...ask('EC'), released]);
  const { frames } = await read(pcap(segments));
  expect(frames.map(({ request }) => request?.index)).toEqual([undefined, undefined, 1, 0]);
});

test('a wait finds its reply among the 20,000 that a connection may hold', async () => {
  const ask = terminal();
  const waits = Array.from({ length: 20_000 }, () =>
    ask('PW', { ...COFFEE, after: 1, wait: 60 }, 'PENDING SCANNED 2'),
  );
  const requests = waits.map(([[, request]]) => request).join('');
  const { segments } = new TcpTalk().open().send(0, requests).say([waits[0][1]]);
  expect((await read(pcap(segments))).frames.at(-1).request.index).toBe(0);
});

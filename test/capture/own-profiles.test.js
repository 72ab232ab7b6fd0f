// Captures in layouts that are not the standard one, with frames written from the profiles' text.
const fs = require('node:fs');
const { jsonLineOf } = require('../../src/capture/timeline');
const { Capture } = require('../../src/capture/capture');
const { Codec } = require('../../src/frames/codec');
const { exampleFile, parseProfile } = require('../../src/frames/load-profile');
const { findPayments } = require('../../src/replay/payments');
const { readScript } = require('../../src/replay/script');
const { xorOf } = require('../tcp/wire');
const { pcap, TcpTalk } = require('./support/packets');
const { read } = require('./support/read');
const { COFFEE, frame, terminal } = require('./support/standard');
const { recording } = require('./support/texts');

const [STX, ETX, FS] = '\x02\x03\x1c';
const lrcFrame = (...fields) => STX + fields.join(FS) + ETX + xorOf(fields.join(FS) + ETX);

/** An example, with each `[text, replacement]` made in it. */
function codecOf(name, ...changes) {
  const source = fs.readFileSync(exampleFile(name), 'utf8');
  const changed = changes.reduce((text, change) => text.replace(...change), source);
  return new Codec(parseProfile(changed, 'my.yaml'));
}

describe('a capture that begins in mid-connection', () => {
  const head = ['1.28', 'POS-0001'];
  const payment = [COFFEE.transactionNo, 'PENDING', '12000', '', '20270102030605', ''];

  describe.each([
    ['of its own', 'T03'],
    ["that is the request's", 'T02'],
  ])('with separated fields and a reply type %s', (_, replyType) => {
    const codec = codecOf('stx-lrc', ['replyType: T03', `replyType: ${replyType}`]);
    const request = [0, lrcFrame('T02', ...head, COFFEE.transactionNo), 0];
    const reply = [1, lrcFrame(replyType, ...head, '000001', ...payment), 0];

    test.each([
      ['terminal', 'request', 0, [request, reply]],
      ['gateway', 'request', 1, [request, reply]],
      ['terminal', 'reply', 0, [reply, request]],
      ['gateway', 'reply', 1, [reply, request]],
    ])("finds the gateway after the %s's bare packet and a %s", async (_, __, side, turns) => {
      const { segments } = new TcpTalk().add(side, '').say(turns);
      expect((await read(pcap(segments), { codec })).turns).toEqual(turns);
    });
  });

  test('finds replies that have no type', async () => {
    const codec = codecOf('standard', ['    - echo: type\n', '']);
    const [request, [, reply]] = terminal()('PL', COFFEE, 'PENDING ISSUED 1');
    const turns = [request, [1, frame(reply.slice(6)), 0]];
    const result = await read(pcap(new TcpTalk().say(turns).segments), { codec });
    expect(result).toMatchObject({ turns, skipped: [] });
  });

  test('pairs a reply that echoes a blank field, also while JSON is printed', async () => {
    const [wait] = terminal()('PW', { ...COFFEE, after: 1, wait: 9 }, 'PENDING SCANNED 2');
    const { segments } = new TcpTalk().say([wait, ...terminal('')('EC')]);
    const lines = [];
    const listener = { note() {}, event: (event) => lines.push(JSON.parse(jsonLineOf(event))) };
    await new Capture({}, listener).read(ReadableStream.from([pcap(segments)]));
    expect(lines.at(-1)).toMatchObject({ fields: { type: 'EC', posId: null }, replyMs: 1 });
  });
});

describe("another gateway's key, sent back in its reply, is masked", () => {
  const key = 'Secret-Of-Another-Gateway';
  const stars = '*'.repeat(key.length);
  const replyOf = async (codec, turns) => (await read(recording(turns), { codec })).frames[1].bytes;

  test('in a filler', async () => {
    const filler = ['operation: signOn', 'operation: signOn\n    reply: [{ filler: 64 }]'];
    const [request, [, reply]] = terminal()('SO', { key });
    const echoing = (text) => frame(reply.slice(4) + text.padEnd(64));
    const turns = [request, [1, echoing(key)]];
    expect(await replyOf(codecOf('standard', filler), turns)).toBe(echoing(stars));
  });

  test('past the last field', async () => {
    const echoing = (text) => lrcFrame('A01', '1.28', 'POS-0001', '000000', text);
    const turns = [
      [0, lrcFrame('A00', '1.28', 'POS-0001', key)],
      [1, echoing(key)],
    ];
    expect(await replyOf(codecOf('stx-lrc'), turns)).toBe(echoing(stars));
  });
});

test('where all refusals share a word, replay sets up only the payments that they show', async () => {
  const words = 'words: { responseCode: { 0000: 0000, 1000: 1000, otherwise: 4999 } }';
  const codec = codecOf('standard', [/$/, words]);
  const ask = terminal();
  const turns = [
    ...ask('OK', COFFEE, '4999 DECLINED CLOSED 2'),
    ...ask('PL', { transactionNo: '27010200000000000002' }, '4999'),
  ];
  const file = ReadableStream.from([Buffer.from(recording(turns))]);
  const { exchanges } = await readScript(file, { codec });
  expect([...findPayments(exchanges).values()]).toMatchObject([
    { transactionNo: COFFEE.transactionNo },
  ]);
});

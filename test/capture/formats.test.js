const { gzipSync } = require('node:zlib');
const fuzzTarget = require('../fuzz/targets/capture');
const { mutate, randomOf } = require('../fuzz/mutate');
const { pcap, pcapng, TcpTalk } = require('./support/packets');
const { read } = require('./support/read');
const { sale } = require('./support/standard');
const { FOLLOW_EXPORTS, recording } = require('./support/texts');

const turns = sale();
const talk = (options) => new TcpTalk(options).open().say(turns).close().segments;
const segments = talk();
const IPV6 = [
  { address: '2001:db8::10', port: 40000 },
  { address: '2001:db8::1', port: 7700 },
];
const INTERFACES = [{ link: 'cooked2', resolution: 9 }, { link: 'raw', resolution: 0x94 }, {}];
const timesOf = ({ frames }) => frames.map(({ atMs }) => Math.round(atMs));

describe.each([
  ...['ethernet', 'vlan', 'cooked1', 'cooked2', 'loopback', 'raw'].flatMap((link) => [
    [`${link}, IPv4`, pcap(segments, { link })],
    [`${link}, IPv6`, pcap(talk({ ends: IPV6 }), { link })],
  ]),
  ['big-endian nanosecond pcap', pcap(segments, { bigEndian: true, nanoseconds: true })],
  ['offloaded segments', pcap(segments, { offloaded: true })],
  ['offloaded IPv6 segments', pcap(talk({ ends: IPV6 }), { offloaded: true })],
  ['pcapng with three interfaces', pcapng(segments, { interfaces: INTERFACES })],
  [
    'pcapng sections in both byte orders',
    Buffer.concat([
      pcapng(segments.slice(0, 7), { bigEndian: true, interfaces: INTERFACES }),
      pcapng(segments.slice(7)),
    ]),
  ],
  ['rotated files, joined', Buffer.concat([pcap(segments.slice(0, 7)), pcap(segments.slice(7))])],
  ['gzip', gzipSync(pcapng(segments))],
])('%s', (_, file) => {
  test.each([1, 4096])(
    'gives the frames and their times, read %d bytes at a time',
    async (size) => {
      const result = await read(file, { chunkBytes: size });
      expect(result).toMatchObject({ turns, holes: [], skipped: [], notes: [] });
      expect(timesOf(result)).toEqual(segments.filter((s) => s.payload).map(({ atMs }) => atMs));
    },
  );
});

describe.each(Object.entries({ ...FOLLOW_EXPORTS, recording }))('%s', (_, write) => {
  test.each([
    ['as written', (text) => text],
    ['with a BOM and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['with CR alone', (text) => text.replaceAll('\n', '\r')],
    ['with no last line end', (text) => text.trimEnd()],
  ])('gives the frames %s', async (__, save) => {
    expect(await read(save(write(turns)))).toMatchObject({ turns, holes: [], skipped: [] });
  });
});

test("Wireshark's words for a hole are a hole, and not data", async () => {
  const marked = turns.with(5, [1, '[150 bytes missing in capture file]\0']);
  const result = await read(FOLLOW_EXPORTS['tshark hex'](marked));
  expect(result.turns).toEqual(turns.toSpliced(5, 1));
  expect(result.holes).toEqual([expect.stringContaining('150 bytes missing')]);
});

test.each([
  ['pcap', pcap(segments.slice(0, -3))],
  ['pcapng', pcapng(segments.slice(0, -3))],
  ['recording', Buffer.from(recording(turns))],
])('a %s cut off while being written is read up to the cut', async (_, file) => {
  const result = await read(file.subarray(0, -40));
  expect(result.turns).toEqual(turns.slice(0, -1));
  expect(result.notes).toEqual([expect.stringContaining('cut off')]);
});

test.each([
  ['', /is empty/],
  ['Dear tester,\n', /not a pcap/],
  ['PK\x03\x04....', /zip archive/],
  [pcap([]), /no TCP data/],
  [Buffer.concat([pcap(segments), Buffer.alloc(16, 0x7f)]), /damaged at byte \d+, after packet 16/],
  [recording(turns).replace('0 <', '0 ?'), /Line 5 must be/],
  [recording(turns, { profile: 'own.yaml' }), /"own.yaml": give its file with --profile/],
])('a file that cannot be read is refused with the cause (%#)', async (file, message) => {
  await expect(read(file)).rejects.toThrow(message);
});

test('damaged files give frames or a clear error', async () => {
  const seeds = fuzzTarget.seeds();
  const below = randomOf(1);
  for (let run = 0; run < 200; run++) {
    await expect(fuzzTarget.run(mutate(seeds, below))).resolves.toBeUndefined();
  }
});

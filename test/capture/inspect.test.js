const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { gzipSync } = require('node:zlib');
const { ROOT, runTillgate } = require('../support');
const { save } = require('./support/files');
const { pcap, TcpTalk } = require('./support/packets');
const { COFFEE, frame, KEY, sale, terminal } = require('./support/standard');
const { hex, recording } = require('./support/texts');

const capture = (turns, options) => pcap(new TcpTalk().open().say(turns).close().segments, options);
const linesOf = (text) => text.trimEnd().split('\n').map(JSON.parse);
const TEA = { transactionNo: '27010200000000000002', amount: 4500 };
const shop = [...sale(), ...terminal('POS-0002')('PL', TEA, 'DECLINED CLOSED 2')];
const file = save('shop.pcap', capture(shop));

test('--json prints a line for each frame, also from standard input', () => {
  const command = [path.join(ROOT, 'dist/cli/main.js'), 'inspect', '-', '--json'];
  const input = gzipSync(capture(shop));
  const lines = linesOf(execFileSync(process.execPath, command, { input, encoding: 'utf8' }));
  expect(lines.map((line) => line.hex)).toEqual(shop.map(([, bytes]) => hex(bytes)));
  expect(lines[2]).toMatchObject({
    connection: 0,
    direction: 'request',
    at: '2027-01-02T03:04:05.006Z',
    fields: { type: 'PC', seq: 2, orderNo: 'A-1042', amount: 12000, description: '똠얌꿍' },
  });
  expect(lines[3]).toMatchObject({ direction: 'reply', replyMs: 1, fields: { approvalNo: null } });
});

test('the timeline shows fields and reply times, and no control character', async () => {
  const hostile = terminal()('PC', { ...COFFEE, description: '\x1b[2J' }, '4000');
  const { stdout } = await runTillgate(['inspect', save('a.pcap', capture([...shop, ...hostile]))]);
  expect(stdout).toMatch(/03:04:05.011 #0 ← PL seq=4 .*status=APPROVED.* \(1.0 ms\)/);
  expect(stdout).toContain('description=\\u{1b}[2J');
  expect(stdout).toContain('14 frames in 1 connection.');
});

test.each([
  [
    ['--terminal', 'POS-0002'],
    [10, 11],
  ],
  [
    ['--payment', 'A-1042'],
    [2, 3, 4, 5, 6, 7, 8, 9],
  ],
  [
    ['--payment', COFFEE.transactionNo, '--type', 'pc,confirm'],
    [2, 3, 8, 9],
  ],
])('%j keeps the frames %j', async (filters, frames) => {
  const { stdout } = await runTillgate(['inspect', file, '--json', ...filters]);
  expect(linesOf(stdout).map((line) => line.frame)).toEqual(frames);
});

test("keys are masked: ours, another gateway's, and one in the wrong field", async () => {
  const ask = terminal();
  const foreign = 'Secret-Of-Another-Gateway';
  const misplaced = [0, frame(`PL000003POS-0001        ${KEY}`)];
  const turns = [...ask('SO'), ...ask('SO', { key: foreign }), misplaced];
  const { stdout } = await runTillgate(['inspect', save('a.txt', recording(turns)), '--json']);
  expect(linesOf(stdout)[0].fields.key).toBe('*'.repeat(KEY.length));
  for (const part of [KEY.slice(4, 16), foreign]) {
    expect(stdout).not.toContain(part);
    expect(stdout).not.toContain(hex(part));
  }
});

test('holes and missing files give exit status 2 and the cause', async () => {
  const cut = await runTillgate([
    'inspect',
    save('a.pcap', capture(shop, { snapLength: 96 })),
    '--json',
  ]);
  expect(cut).toMatchObject({ status: 2, stderr: expect.stringContaining('tcpdump -s 0') });
  const missing = await runTillgate(['inspect', `${file}.gone`]);
  expect(missing).toMatchObject({ status: 2, stderr: expect.stringContaining('no such file') });
});

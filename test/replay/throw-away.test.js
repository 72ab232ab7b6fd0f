const fs = require('node:fs');
const path = require('node:path');
const { ROOT, runTillgate, temporaryFolder } = require('../support');
const { save } = require('../capture/support/files');
const { pcap, TcpTalk } = require('../capture/support/packets');
const { COFFEE, KEY, sale, terminal } = require('../capture/support/standard');
const { recording } = require('../capture/support/texts');
const { STORIES } = require('./stories');

const folder = temporaryFolder();
const [junit, html] = ['report.xml', 'report.html'].map((name) =>
  path.join(temporaryFolder(), name),
);
const turnsOf = (name) => STORIES[name](terminal());
let run;
let report;
const reportOn = (name) => report.files.find(({ file }) => path.basename(file) === name);

// One sandbox replays them all, as its start is the slow part.
beforeAll(async () => {
  for (const name of Object.keys(STORIES)) save(name, recording(turnsOf(name)), folder);
  const ask = terminal();
  const hostile = { ...COFFEE, description: '<script>"&' };
  const turns = [...ask('SO'), ...sale(ask, hostile)];
  const wrong = turns.with(7, [1, turns[7][1].replace('PL000004', 'PL000094')]);
  const { segments } = new TcpTalk().open().say(sale(), [20]).close();
  save('wrong echo', recording(wrong), folder);
  save('cut', pcap(segments.slice(4, -5)), folder);
  save('holed', pcap(segments.toSpliced(9, 1)), folder);
  save('README.md', '# Our captures\n', folder);
  fs.copyFileSync(path.join(ROOT, 'examples/shop.txt'), path.join(folder, 'example'));

  const unusable = { DATABASE_URL: 'not a URL', REDIS_URL: 'not a URL' };
  run = await runTillgate(['replay', folder, '--json', '--junit', junit, '--html', html], unusable);
  report = JSON.parse(run.stdout);
}, 120_000);

test.each(Object.keys(STORIES))('replays clean: %s', (name) => {
  const frames = turnsOf(name).filter(([side, bytes]) => side === 0 && bytes !== '0000').length;
  expect(report.differences.filter(({ file }) => path.basename(file) === name)).toEqual([]);
  expect(reportOn(name)).toEqual({ file: expect.any(String), frames, matched: frames, skipped: 0 });
});

test('the shipped example replays clean', () => {
  expect(reportOn('example')).toMatchObject({ frames: 11, matched: 11, skipped: 0 });
});

test('a wrong echo is the one difference', () => {
  const file = path.join(folder, 'wrong echo');
  expect(report.differences).toEqual([
    { file, connection: 0, frame: 7, field: 'seq', recorded: 94, replayed: 4 },
  ]);
});

test('cut frames are skipped with their partners, and a hole stops its file', () => {
  expect(reportOn('cut')).toMatchObject({ frames: 3, matched: 3, skipped: 4 });
  expect(reportOn('holed')).toMatchObject({
    frames: 0,
    error: expect.stringContaining('20 bytes'),
  });
  expect(reportOn('README.md')).toBeUndefined();
  expect(run.status).toBe(2);
});

test('JUnit has a failure for the difference and an error for the hole', () => {
  const xml = fs.readFileSync(junit, 'utf8');
  expect(xml.match(/<failure .*?>/g)).toEqual([
    expect.stringContaining('1 of 6 replies differ in seq'),
  ]);
  expect(xml.match(/<error /g)).toHaveLength(1);
});

test('the page marks the differing byte, and keeps captured text as text', () => {
  const page = fs.readFileSync(html, 'utf8');
  expect(page.match(/<mark>.*?<\/mark>/g)).toEqual(['<mark>9</mark>', '<mark>0</mark>']);
  expect(page).toContain('&#60;script&#62;');
  expect(page).not.toMatch(/<script|src=|href=/);
});

test('no output holds a key', () => {
  const outputs = [run.stdout, run.stderr, ...[junit, html].map((file) => fs.readFileSync(file))];
  expect(outputs.join()).not.toMatch(new RegExp(`tg[tma]_|their-key|${KEY.slice(4)}`));
});

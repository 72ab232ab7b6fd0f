// A short chaos run, and proof that it would notice a gateway that breaks the one-second promise.
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, temporaryFolder } = require('../support');
const { describe: summaryOf, judge } = require('./checker');
const { FAULTS } = require('./faults');
const { runChaos } = require('./run');

const TIMEOUT_MS = 400_000;
const MAX_PROOF_ROUNDS = 15;

/** A copy of the build with one change, which must apply. */
function brokenBuild(file, pattern, replacement) {
  const root = temporaryFolder();
  fs.cpSync(path.join(ROOT, 'dist'), path.join(root, 'dist'), { recursive: true });
  for (const name of ['node_modules', 'migrations', 'profiles', 'package.json']) {
    fs.symlinkSync(path.join(ROOT, name), path.join(root, name));
  }
  const target = path.join(root, 'dist', file);
  const source = fs.readFileSync(target, 'utf8');
  expect(source).toMatch(pattern);
  fs.writeFileSync(target, source.replace(pattern, replacement));
  return path.join(root, 'dist', 'cli', 'main.js');
}

test(
  'every fault, once, breaks no promise',
  async () => {
    const folder = temporaryFolder();
    const isDone = ({ faults }) => faults >= FAULTS.length;
    await runChaos({ folder, seed: 1, rate: 500, terminals: 16, isDone });

    const verdict = await judge(folder);
    if (verdict.violations.length > 0) throw new Error(summaryOf(verdict));
    expect(new Set(verdict.faults).size).toBe(FAULTS.length);
    expect(verdict.judged.fresh).toBeGreaterThan(2000);
    expect(verdict.judged.money).toBeGreaterThan(20);
  },
  TIMEOUT_MS,
);

test.concurrent.each([
  [
    'the relay advances the cursor without writing its rows',
    ['cache/scripts.js', /^store\(string\.match\(ARGV\[2\].*$/m, ''],
    'an UPDATE typed into psql',
  ],
  [
    'the version comparison is removed',
    ['cache/scripts.js', /version >=? held/g, 'true'],
    'a slow refill against an approval',
  ],
  [
    "the cursor's age is not checked",
    ['cache/snapshot-cache.js', /cursorWithin\(.*MAX_LAG_MS\)/, 'cursorWithin(Infinity)'],
    'Redis rewound with no connection dropping',
  ],
])(
  'the checker fails when %s',
  async (_, change, faultName) => {
    const folder = temporaryFolder();
    await runChaos({
      main: brokenBuild(...change),
      folder,
      seed: 1,
      nodeCount: 2,
      rate: 400,
      terminals: 12,
      faults: FAULTS.filter(({ name }) => name === faultName),
      isDone: async ({ faults }) =>
        faults >= MAX_PROOF_ROUNDS || (await judge(folder)).broken.fresh > 0,
      unsettled: true,
    });

    const { broken, oldestAnswerMs } = await judge(folder);
    expect(broken.fresh).toBeGreaterThan(0);
    expect(oldestAnswerMs).toBeGreaterThan(1000);
  },
  TIMEOUT_MS,
);

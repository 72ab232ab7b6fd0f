// Installs Tillgate in an empty folder, as a user would, and uses it there.
// `node test/package/check.js` installs `npm pack`'s tarball; with `--git`, this repository's HEAD.
const assert = require('node:assert/strict');
const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const readline = require('node:readline');
const { pathToFileURL } = require('node:url');

const ROOT = path.join(__dirname, '..', '..');
const TIME_LIMIT_MS = 300_000;
const NOT_FOR_USERS = /^(src|test|bench|scripts|\.)|\.map$|\.d\.ts$/;

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tillgate-package-'));
const installed = path.join(folder, 'node_modules', 'tillgate');
const tillgate = path.join(folder, 'node_modules', '.bin', 'tillgate');
// Only PATH: a developer's own DATABASE_URL must never reach the sandbox.
const env = { PATH: process.env.PATH };

const run = (program, args, options) =>
  execFileSync(program, args, {
    cwd: folder,
    encoding: 'utf8',
    timeout: TIME_LIMIT_MS,
    ...options,
  });

function pack() {
  run('npm', ['pack', '--loglevel=error', '--pack-destination', folder], { cwd: ROOT });
  return `./${fs.readdirSync(folder)[0]}`;
}

function install(source) {
  fs.writeFileSync(path.join(folder, 'package.json'), '{}');
  run('npm', [
    'install',
    '--no-audit',
    '--no-fund',
    '--prefer-offline',
    '--loglevel=error',
    source,
  ]);
  const files = fs.readdirSync(installed, { recursive: true });
  const unwanted = files.filter(
    (file) => !file.startsWith('node_modules') && NOT_FOR_USERS.test(file),
  );
  assert.deepEqual(unwanted, []);
  for (const file of ['LICENSE', 'CHANGELOG.md', 'README.md']) assert(files.includes(file), file);
}

async function withSandbox(use) {
  const ports = { TILLGATE_HTTP_PORT: '0', TILLGATE_TCP_PORT: '0', TILLGATE_ADMIN_PORT: '0' };
  const sandbox = spawn(tillgate, ['sandbox'], {
    cwd: folder,
    env: { ...env, ...ports },
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: TIME_LIMIT_MS,
  });
  const exited = once(sandbox, 'exit');
  try {
    for await (const line of readline.createInterface({ input: sandbox.stdout })) {
      if (line.includes('"message":"Listening"')) return await use(JSON.parse(line));
    }
    assert.fail('The sandbox ended before it listened.');
  } finally {
    sandbox.kill();
    await exited;
  }
}

function takePayment({ tcpPort }) {
  const { terminalKey } = require(path.join(folder, '.tillgate', 'keys.json'));
  const order = ['posId=POS-0001', 'orderNo=A-1', 'amount=12000'];
  const frames = run(tillgate, ['send', 'PC', ...order, '--poll', '--to', `127.0.0.1:${tcpPort}`], {
    env: { ...env, TILLGATE_KEY: terminalKey },
  });
  assert.match(frames, /APPROVED/);
}

/** Each page, and every script and style that it names. */
async function openPages({ httpPort, adminPort }) {
  for (const page of [`${httpPort}/sandbox`, `${httpPort}/docs`, `${adminPort}/`]) {
    const url = `http://127.0.0.1:${page}`;
    const links = [...(await (await fetch(url)).text()).matchAll(/(?:src|href)="([^"]+)"/g)];
    assert(links.length > 0, url);
    for (const [, link] of links) assert.equal((await fetch(new URL(link, url))).status, 200, link);
  }
}

function replay() {
  const recordings = path.join(installed, 'examples');
  const result = JSON.parse(run(tillgate, ['replay', recordings, '--json'], { env }));
  assert(result.frames > 0);
  assert.equal(result.matched, result.frames);
}

async function main() {
  install(process.argv.includes('--git') ? `git+${pathToFileURL(ROOT)}` : pack());
  await withSandbox(async (ports) => {
    takePayment(ports);
    await openPages(ports);
  });
  replay();
  console.log('As installed, it takes a payment, serves its pages and replays a recording.');
}

main().finally(() => fs.rmSync(folder, { recursive: true, force: true }));

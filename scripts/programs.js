// Finds the programs that tests and benchmarks run, and installs them where they are missing.
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const POSTGRES = { title: 'PostgreSQL', apt: 'postgresql', brew: 'postgresql@17' };
const REDIS = { title: 'Redis', apt: 'redis-server', brew: 'redis' };
// Unpacked, since installing it would start a service. Newer systems package promtool apart.
const PROMETHEUS = {
  title: 'Prometheus',
  apt: '^(prometheus|promtool)$',
  brew: 'prometheus',
  unpack: true,
};
const PACKAGES = {
  initdb: POSTGRES,
  postgres: POSTGRES,
  'redis-server': REDIS,
  pgbouncer: { title: 'PgBouncer', apt: 'pgbouncer', brew: 'pgbouncer' },
  haproxy: { title: 'HAProxy', apt: 'haproxy', brew: 'haproxy' },
  openssl: { title: 'OpenSSL', apt: 'openssl', brew: 'openssl' },
  prometheus: PROMETHEUS,
  promtool: PROMETHEUS,
  tshark: { title: 'TShark', apt: 'tshark', brew: 'wireshark' },
  soffice: { title: 'LibreOffice', apt: 'libreoffice-calc', brew: 'libreoffice' },
  curl: { title: 'curl', apt: 'curl', brew: 'curl' },
  chromium: { title: 'Chromium', apt: 'chromium', brew: 'google-chrome' },
};

const ALTERNATIVES = {
  chromium: [
    '/opt/google/chrome/chrome',
    '/usr/bin/chromium-browser',
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  ],
};

// Debian and Homebrew keep PostgreSQL's server programs off the PATH, in a folder for each version.
const VERSIONED_FOLDERS = [
  ['/usr/lib/postgresql', /^\d+$/],
  ['/opt/homebrew/opt', /^postgresql@\d+$/],
  ['/usr/local/opt', /^postgresql@\d+$/],
];

const UNPACKED = path.join(__dirname, '..', 'node_modules', '.cache', 'programs');

const isRoot = process.getuid?.() === 0;

function find(program) {
  const versioned = VERSIONED_FOLDERS.flatMap(([parent, pattern]) =>
    (fs.existsSync(parent) ? fs.readdirSync(parent) : [])
      .filter((name) => pattern.test(name))
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
      .map((name) => path.join(parent, name, 'bin')),
  );
  return [
    ...versioned,
    ...process.env.PATH.split(path.delimiter),
    '/usr/sbin',
    `${UNPACKED}/usr/bin`,
  ]
    .map((folder) => path.join(folder, program))
    .concat(ALTERNATIVES[program] ?? [])
    .find((file) => fs.existsSync(file));
}

function installCommands({ title, apt, brew, unpack }) {
  if (process.platform === 'darwin' && find('brew')) return [['brew', 'install', brew]];
  if (!find('apt-get')) {
    throw new Error(`${title} is missing. Install it, put its programs on the PATH and try again.`);
  }
  const aptGet = [...(isRoot ? [] : ['sudo']), 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get'];
  const unpacking =
    'mkdir -p "$0" && cd "$0" && apt-get download "$1" && ' +
    'for file in *.deb; do dpkg-deb --extract "$file" . && rm "$file"; done';
  return [
    [...aptGet, 'update'],
    unpack
      ? ['sh', '-c', unpacking, UNPACKED, apt]
      : [...aptGet, 'install', '--yes', '--no-install-recommends', apt],
  ];
}

function install(systemPackage) {
  const commands = installCommands(systemPackage);
  console.error(`${systemPackage.title} is missing. Installing it: ${commands.at(-1).join(' ')}`);
  // Only the last result counts: `apt-get update` fails if any one source is unreachable.
  for (const [command, ...args] of commands) spawnSync(command, args, { stdio: ['inherit', 2, 2] });
}

/** The path of a program in `PACKAGES`, installed first if need be. */
function locate(program) {
  if (!find(program)) install(PACKAGES[program]);
  const file = find(program);
  if (!file) throw new Error(`Could not install ${PACKAGES[program].title}: no ${program} found.`);
  return file;
}

/** Spawn options for PostgreSQL, which refuses to run as root. */
function unprivilegedUser() {
  if (!isRoot) return {};
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

module.exports = { locate, unprivilegedUser };

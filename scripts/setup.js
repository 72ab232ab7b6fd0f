// Makes a clone ready to run: installs and compiles, each only if needed. Uses Node alone.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, isBuilt } = require('./build-stamp');

function packagesIn(lockFile) {
  const file = path.join(ROOT, lockFile);
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')).packages : {};
}

function isInstalled() {
  // npm writes this file last, so an interrupted install does not count.
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(
    ([name, { version, optional }]) => !name || optional || installed[name]?.version === version,
  );
}

function run(announcement, command) {
  console.error(announcement);
  const { status } = spawnSync(command, { cwd: ROOT, shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

if (!isInstalled()) {
  // When npm installs us globally from git, its --global reaches this command too.
  const flags = '--global=false --include=dev --ignore-scripts --no-audit --no-fund';
  run('Installing dependencies...', `npm ci ${flags} --loglevel=error`);
}
if (!isBuilt()) run('Compiling...', 'node scripts/build.js');

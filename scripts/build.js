// Checks the build rule, then compiles src/ into dist/.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { findViolations } = require('./boundaries');
const { buildPages } = require('./build-pages');
const { ROOT, STAMP_FILE, sourceDigest } = require('./build-stamp');

const dist = path.join(ROOT, 'dist');
const digest = sourceDigest();
fs.rmSync(STAMP_FILE, { force: true });

const violations = findViolations(ROOT);
if (violations.length > 0) {
  console.error(violations.join('\n'));
  process.exit(1);
}

const tsc = [require.resolve('typescript/bin/tsc'), '--project', ROOT];
if (spawnSync(process.execPath, tsc, { stdio: 'inherit' }).status !== 0) process.exit(1);

// tsc leaves the output of deleted sources behind, and it would be packed.
for (const file of fs.readdirSync(dist, { recursive: true })) {
  const source = path.join(ROOT, 'src', file.replace(/\.js$/, '.ts'));
  if (file.endsWith('.js') && !fs.existsSync(source)) fs.rmSync(path.join(dist, file));
}

buildPages();
fs.chmodSync(path.join(dist, 'cli', 'main.js'), 0o755);
fs.writeFileSync(STAMP_FILE, digest);

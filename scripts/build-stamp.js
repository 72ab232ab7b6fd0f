// Records which sources dist/ was built from. By content, since git does not keep file times.
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

const ROOT = path.join(__dirname, '..');
const STAMP_FILE = path.join(ROOT, 'dist', '.built-from');
const OTHER_INPUTS = [
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'scripts/build-pages.js',
];

function sourceDigest() {
  const sources = fs.readdirSync(path.join(ROOT, 'src'), { recursive: true }).sort();
  const hash = createHash('sha256');
  for (const name of [...OTHER_INPUTS, ...sources.map((file) => `src/${file}`)]) {
    const file = path.join(ROOT, name);
    if (fs.statSync(file).isFile()) hash.update(`${name}\0`).update(fs.readFileSync(file));
  }
  return hash.digest('hex');
}

const isBuilt = () =>
  fs.existsSync(STAMP_FILE) && fs.readFileSync(STAMP_FILE, 'utf8') === sourceDigest();

module.exports = { ROOT, STAMP_FILE, isBuilt, sourceDigest };

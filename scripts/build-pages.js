// Bundles the pages into dist/console/assets, so that they need nothing at run time.
const fs = require('node:fs');
const path = require('node:path');
const esbuild = require('esbuild');
const { ROOT } = require('./build-stamp');

const SOURCE = path.join(ROOT, 'src', 'console', 'browser');
const ASSETS = path.join(ROOT, 'dist', 'console', 'assets');
const PAGES = ['admin', 'docs', 'sandbox'];
const SWAGGER_UI = ['swagger-ui-bundle.js', 'swagger-ui-bundle.js.LICENSE.txt'];

/** The licence of every package of which the bundles hold a part. */
function licencesOf(inputs) {
  const names = inputs.flatMap(
    (file) => /.*node_modules\/((@[^/]+\/)?[^/]+)/.exec(file)?.[1] ?? [],
  );
  return [...new Set(names)].sort().map((name) => {
    const folder = path.join(ROOT, 'node_modules', name);
    const files = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    const texts = files.map((file) => fs.readFileSync(path.join(folder, file), 'utf8'));
    return [`== ${name} ==`, ...texts].join('\n\n');
  });
}

function buildPages() {
  fs.rmSync(ASSETS, { recursive: true, force: true });
  const { metafile } = esbuild.buildSync({
    entryPoints: [
      ...PAGES.flatMap((page) => [
        { in: `${page}/main.tsx`, out: page },
        { in: `${page}/page.css`, out: page },
        { in: `${page}.html`, out: page },
      ]),
      { in: 'logo.svg', out: 'logo' },
    ],
    absWorkingDir: SOURCE,
    outdir: ASSETS,
    loader: { '.html': 'copy', '.svg': 'copy', '.woff2': 'file' },
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    metafile: true,
  });
  for (const file of SWAGGER_UI) {
    fs.copyFileSync(require.resolve(`swagger-ui-dist/${file}`), path.join(ASSETS, file));
  }
  const licences = licencesOf(Object.keys(metafile.inputs));
  fs.writeFileSync(path.join(ASSETS, 'licences.txt'), licences.join('\n\n'));
}

module.exports = { buildPages };

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { findViolations } = require('../../scripts/boundaries');
const { ROOT, temporaryFolder } = require('../support');

const FUNNEL = "Only the funnel may change a payment's state";
const SQL = 'Only src/ledger/ may know SQL';
const REDIS = 'Only src/cache/ may know Redis';
const ADAPTER = 'An adapter may not reach past the services';

function plant(root, file, code) {
  fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
  fs.writeFileSync(path.join(root, file), code);
  return root;
}

function copyOfProject() {
  const root = temporaryFolder();
  for (const name of ['package.json', 'package-lock.json', 'tsconfig.json', 'scripts', 'src']) {
    fs.cpSync(path.join(ROOT, name), path.join(root, name), { recursive: true });
  }
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(root, 'node_modules'));
  return root;
}

test('npm run build fails, and names each rule that is broken', () => {
  const planted = [
    [FUNNEL, 'src/channels/planted.ts', "import '../ledger/payment-writes';"],
    [ADAPTER, 'src/http/planted.ts', "import '../ledger/ledger';"],
    [SQL, 'src/payments/planted.ts', "export const sql = 'SELECT * FROM payments';"],
    [REDIS, 'src/polling/planted.ts', "import 'ioredis';"],
  ];
  const cwd = copyOfProject();
  for (const [, file, code] of planted) plant(cwd, file, code);
  const { status, stderr } = spawnSync('npm', ['run', 'build'], { cwd, encoding: 'utf8' });
  expect(stderr.match(/^src\/.*/gm).sort()).toEqual(
    planted.map(([rule, file]) => `${file}:1: ${rule}.`),
  );
  expect(status).toBe(1);
});

test.each([
  [FUNNEL, 'src/ledger/x.ts', "export * from './payment-writes.js';"],
  [FUNNEL, 'src/ledger/x.ts', 'db.raw(`UPDATE payments SET status = ${status}`);'],
  [FUNNEL, 'src/ledger/x.ts', 'db.raw(`with made as (insert into\n "public"."payments" ...`);'],
  [FUNNEL, 'src/ledger/x.ts', "db('payments').where({ id }).update({ status });"],
  [FUNNEL, 'src/ledger/x.ts', "db.insert(row).into('payments');"],
  [SQL, 'src/cache/x.ts', "import type { Knex } from 'knex';"],
  [SQL, 'src/gateway.ts', "const pg = require('pg');"],
  [SQL, 'src/sandbox/x.ts', "await import('@electric-sql/pglite');"],
  [SQL, 'src/reports/x.ts', "run('select id, name from merchants');"],
  [SQL, 'src/reports/x.ts', 'run(`UPDATE ${table} SET name = 1`);'],
  [SQL, 'src/ledger-tools/x.ts', "import 'knex';"],
  [REDIS, 'src/ledger/x.ts', "import { Redis } from 'ioredis/built';"],
  [ADAPTER, 'src/tcp/x.ts', "import { cache } from '../cache/snapshot-cache';"],
  [ADAPTER, 'src/http/routes/x.ts', "import { funnel } from '../../payments/funnel';"],
  [ADAPTER, 'src/frames/x.ts', "import type { Row } from '../ledger';"],
])('"%s" is broken in %s by %s', (rule, file, code) => {
  expect(findViolations(plant(temporaryFolder(), file, code))).toEqual([`${file}:1: ${rule}.`]);
});

test.each([
  ['src/payments/funnel.ts', "import '../ledger/payment-writes';"],
  ['src/ledger/payment-writes.ts', "db.raw('UPDATE payments SET stage = 1');"],
  ['src/ledger/x.ts', "db.raw('SELECT * FROM payments FOR UPDATE');"],
  ['src/http/x.ts', "// UPDATE payments SET nothing; import 'knex';"],
  ['src/http/x.ts', "const hint = 'Select a terminal from the list';"],
])('%s may hold %s', (file, code) => {
  expect(findViolations(plant(temporaryFolder(), file, code))).toEqual([]);
});

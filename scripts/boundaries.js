// The build rule: which part of src/ may import what, and where SQL may stand.
const fs = require('node:fs');
const path = require('node:path');
const ts = require('typescript');

const FUNNEL = 'src/payments/funnel';
const PAYMENT_WRITES = 'src/ledger/payment-writes';

// Keywords in capitals, as we write them, or a whole statement's shape in any case.
const SQL = [
  /\b(SELECT\s|INSERT\s+INTO\b|DELETE\s+FROM\b|UPDATE\s+\S+\s+SET\b|TRUNCATE\s)/,
  /^\s*(select\s+(\*|[\w.()*]+(\s*,\s*[\w.()*]+)*)\s+from|insert\s+into|delete\s+from)\s/i,
  /^\s*(update\s+\S+\s+set|(create|alter|drop)\s+(table|index|trigger))\s/i,
];
const PAYMENT_WRITE =
  /\b(insert\s+into|merge\s+into|update)\s+(only\s+)?("?public"?\.)?"?payments\b/i;
const PAYMENTS_TABLE = /['"`](public\.)?payments( as \w+)?['"`]/;
const KNEX_WRITE = /\.(insert|batchInsert|update|upsert|increment|decrement)\s*[(<]/;

/** Whether a module is one of these, or lies under one. */
const within = (name, ...places) => places.some((place) => `${name}/`.startsWith(`${place}/`));

const RULES = [
  {
    says: "Only the funnel may change a payment's state",
    brokenBy: (file, { imported, text = '', call = '' }) =>
      (imported === PAYMENT_WRITES && file !== FUNNEL) ||
      (file !== PAYMENT_WRITES &&
        (PAYMENT_WRITE.test(text) || (PAYMENTS_TABLE.test(call) && KNEX_WRITE.test(call)))),
  },
  {
    says: 'Only src/ledger/ may know SQL',
    brokenBy: (file, { imported = '', text = '' }) =>
      !within(file, 'src/ledger') &&
      (within(imported, 'knex', 'pg', '@electric-sql') || SQL.some((sql) => sql.test(text))),
  },
  {
    says: 'Only src/cache/ may know Redis',
    brokenBy: (file, { imported = '' }) =>
      !within(file, 'src/cache') && within(imported, 'ioredis'),
  },
  {
    says: 'An adapter may not reach past the services',
    brokenBy: (file, { imported = '' }) =>
      within(file, 'src/http', 'src/tcp', 'src/frames') &&
      within(imported, 'src/ledger', 'src/cache', FUNNEL),
  },
];

const withoutExtension = (file) => file.replace(/\.[cm]?[jt]sx?$/, '');

/** The imports, strings and calls in a file, each with its position. Comments are left out. */
function usesIn(source) {
  const uses = ts.preProcessFile(source.text, true, true).importedFiles.map((entry) => ({
    at: entry.pos,
    imported: entry.fileName.startsWith('.')
      ? withoutExtension(path.posix.join(path.posix.dirname(source.fileName), entry.fileName))
      : entry.fileName,
  }));
  const visit = (node) => {
    const at = node.getStart(source);
    if (ts.isStringLiteralLike(node)) uses.push({ at, text: node.text });
    if (ts.isTemplateExpression(node)) {
      const parts = [node.head, ...node.templateSpans.map((span) => span.literal)];
      uses.push({ at, text: parts.map((part) => part.text).join('_') });
    }
    if (ts.isCallExpression(node)) uses.push({ at, call: node.getText(source) });
    ts.forEachChild(node, visit);
  };
  visit(source);
  return uses;
}

/** A line for each violation in the project at `root`. */
function findViolations(root) {
  const violations = new Set();
  for (const entry of fs.readdirSync(path.join(root, 'src'), { recursive: true })) {
    const file = path.posix.join('src', ...entry.split(path.sep));
    const name = withoutExtension(file);
    if (name === file) continue;
    const text = fs.readFileSync(path.join(root, file), 'utf8');
    const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest);
    for (const use of usesIn(source)) {
      for (const rule of RULES.filter(({ brokenBy }) => brokenBy(name, use))) {
        const { line } = source.getLineAndCharacterOfPosition(use.at);
        violations.add(`${file}:${line + 1}: ${rule.says}.`);
      }
    }
  }
  return [...violations];
}

module.exports = { findViolations };

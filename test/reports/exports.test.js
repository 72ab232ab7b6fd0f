const { execFile } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const net = require('node:net');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { pathToFileURL } = require('node:url');
const { promisify } = require('node:util');
const { parse } = require('csv-parse/sync');
const { locate } = require('../../scripts/programs');
const { startCluster, temporaryFolder, waitFor, withConnection } = require('../support');
const { Shop, numbersOf, sorted } = require('./shop');

const YEAR = { from: '2025-01-01', to: '2025-12-31' };
const DESCRIPTIONS = ['=1+2', '아메리카노 ☕🎉, "큰 잔" <&>', '@SUM(A1)', '-5', '007', null];
let cluster;
let shop;

beforeAll(async () => {
  cluster = await startCluster({ redis: false });
  shop = await Shop.open(cluster, { currency: 'USD' });
  await shop.insert(
    DESCRIPTIONS.map((description, index) => ({
      transactionNo: `2501028471930556284${index}`,
      orderNo: '000123',
      approvalNo: '1E5',
      amount: 123_456,
      createdAt: `2025-01-02T03:04:5${9 - index}.000Z`,
      description,
    })),
  );
});

const rowsOf = (csv) => parse(csv, { bom: true, columns: true });

test('the CSV is the list with descriptions, and no cell is a formula', async () => {
  const { text, headers } = await shop.request('payments.csv', YEAR).expect(200);
  expect(headers['content-type']).toBe('text/csv; charset=utf-8');
  expect(headers['content-disposition']).toMatch(/^attachment; filename="?payments_.*\.csv/);
  expect(text.startsWith('\uFEFFtransactionNo,')).toBe(true);

  const described = ["'=1+2", DESCRIPTIONS[1], "'@SUM(A1)", "'-5", '007', ''];
  const expected = (await shop.all('payments', YEAR)).map((payment, index) => ({
    ...Object.fromEntries(Object.entries(payment).map(([name, value]) => [name, `${value ?? ''}`])),
    description: described[index],
  }));
  expect(rowsOf(text)).toEqual(expected);
  const empty = await shop.request('payments.csv', { to: '2020-01-01' }).expect(200);
  expect(empty.text).toBe(text.slice(0, text.indexOf('\n') + 1));
});

test('a line break in a description stays in its CSV cell', async () => {
  const lines = await Shop.open(cluster);
  const descriptions = ['a\nb', 'c\rd', 'e\r\nf'];
  const createdAt = '2025-01-02T00:00:00Z';
  await lines.insert(descriptions.map((description) => ({ createdAt, description })));
  const { text } = await lines.request('payments.csv', YEAR).expect(200);
  for (const description of descriptions) expect(text).toContain(`,"${description}"\r\n`);
});

// The time allows for installing LibreOffice.
test('LibreOffice shows the workbook with its text intact', async () => {
  const { body } = await shop.request('payments.xlsx', YEAR).responseType('blob').expect(200);
  const folder = temporaryFolder();
  fs.writeFileSync(path.join(folder, 'payments.xlsx'), body);
  const profile = `-env:UserInstallation=${pathToFileURL(path.join(folder, 'profile'))}`;
  const asShown = 'csv:Text - txt - csv (StarCalc):44,34,76';
  const options = [profile, '--headless', '--convert-to', asShown, 'payments.xlsx'];
  await promisify(execFile)(locate('soffice'), options, { cwd: folder });

  expect(rowsOf(fs.readFileSync(path.join(folder, 'payments.csv')))).toMatchObject(
    DESCRIPTIONS.map((description, index) => ({
      transactionNo: `2501028471930556284${index}`,
      orderNo: '000123',
      approvalNo: '1E5',
      responseCode: '0000',
      amount: '1,234.56',
      createdAt: `2025-01-02 12:04:5${9 - index}`,
      approvedAt: '',
      timeZone: 'Asia/Seoul',
      description: description ?? '',
    })),
  );
}, 300_000);

describe('many rows', () => {
  let busy;
  let payments;

  beforeAll(async () => {
    busy = await Shop.open(cluster);
    // More than a small batch and two large ones.
    payments = await busy.insert(
      Array.from({ length: 2500 }, (_, n) => ({
        createdAt: `2025-06-${10 + (n % 9)}T00:00:00Z`,
        amount: 1 + (n % 37),
        status: 'EXPIRED',
      })),
    );
  });

  test.each(['newest', 'amount'])('by %s, each is exported once, in order', async (sort) => {
    const { text } = await busy.request('payments.csv', { ...YEAR, sort }).expect(200);
    expect(numbersOf(rowsOf(text))).toEqual(numbersOf(sorted(payments, sort)));
  });

  test.each(['csv', 'xlsx'])('a failure in the middle of a %s aborts it', async (format) => {
    // Reading the oldest payment's description fails.
    await cluster.sql(`
      ALTER TABLE payments RENAME TO real_payments;
      CREATE VIEW payments AS
      SELECT transaction_no, merchant_id, pos_id, order_no, status, stage, status_version, amount,
             refunded_amount, currency, channel, approval_no, created_at, approved_at, expires_at,
             local_day, (1 / (local_day - date '2025-06-10'))::text AS description
      FROM real_payments`);
    await cluster.sql('ANALYZE real_payments');
    try {
      const response = await download(busy, format);
      expect(response.statusCode).toBe(200);
      await expect(text(response)).rejects.toThrow('aborted');
    } finally {
      await cluster.sql('DROP VIEW payments; ALTER TABLE real_payments RENAME TO payments');
    }
  });

  test('a merchant may run four exports at once, and gets its turns back', async () => {
    const statuses = await withConnection(cluster.databaseUrl, async (client) => {
      await client.query('BEGIN; LOCK unseen_approvals');
      const asked = [1, 2, 3, 4, 5].map(() => download(busy, 'csv', '&unseen=true'));
      await Promise.race(asked);
      await client.query('ROLLBACK');
      return (await Promise.all(asked)).map((response) => response.destroy().statusCode);
    });
    expect(statuses.sort()).toEqual([200, 200, 200, 200, 429]);
    await waitFor(() =>
      Promise.all([1, 2, 3, 4].map(() => busy.request('payments.csv').expect(200))),
    );
  });

  test('exports that were queued on a lost connection give their turns back', async () => {
    const { merchantId, key } = busy;
    const target = `/v1/merchants/${merchantId}/payments.csv?${new URLSearchParams(YEAR)}`;
    const request = `GET ${target} HTTP/1.1\r\nHost: till\r\nAuthorization: Bearer ${key}\r\n\r\n`;
    const socket = net.connect(cluster.node.httpPort, '127.0.0.1');
    await once(socket.end(request.repeat(4)).resume(), 'close');
    await waitFor(() =>
      Promise.all([1, 2, 3, 4].map(() => busy.request('payments.csv').expect(200))),
    );
  });

  const statements = () =>
    cluster.node.metric('tillgate_ledger_statements_total', { pool: 'reports' });

  test('HEAD reads only the first batch', async () => {
    const before = await statements();
    const head = cluster.node.http.head(`/v1/merchants/${busy.merchantId}/payments.csv`);
    await head.query(YEAR).auth(busy.key, { type: 'bearer' }).expect(200);
    // A new connection takes one more.
    expect((await statements()) - before).toBeLessThanOrEqual(2);
  });

  test('an export ends with its key', async () => {
    const [asked] = await withConnection(cluster.databaseUrl, async (client) => {
      const before = await statements();
      await client.query('BEGIN; LOCK payments');
      const started = download(busy, 'csv');
      await waitFor(async () => (await statements()) > before);
      const rotation = `/merchants/${busy.merchantId}/rotate`;
      await cluster.admin('post', rotation).send({ overlapSeconds: 0 }).expect(200);
      await waitFor(() => busy.request('payments', { limit: 'none' }).expect(401));
      await client.query('ROLLBACK');
      return [started];
    });
    await expect(asked.then(text)).rejects.toThrow(/aborted|hang up/);
  });
});

async function download({ merchantId, key }, format, more = '') {
  const target = `/v1/merchants/${merchantId}/payments.${format}?${new URLSearchParams(YEAR)}${more}`;
  const headers = { Authorization: `Bearer ${key}` };
  const request = http.get(`http://127.0.0.1:${cluster.node.httpPort}${target}`, { headers });
  return (await once(request, 'response'))[0];
}

test('a workbook of more rows than a sheet holds is refused', async () => {
  // A view stands in for the million rows, which would take a minute to write.
  await cluster.sql(`
    ALTER TABLE payments RENAME TO real_payments;
    CREATE VIEW payments AS SELECT one.* FROM generate_series(1, 1048576),
      (SELECT * FROM real_payments WHERE description = '007') AS one`);
  const { body } = await shop.request('payments.xlsx', YEAR).expect(400);
  expect(body.detail).toMatch(/over 1,048,575 payments.*payments\.csv/);
});

// Very many merchants, each with a terminal and a live payment: too many to make one at a time.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { Client } = require('pg');
const { runCommand } = require('./gateway');

/** Resolves with the terminals, and how long `tillgate import` took. */
async function importMerchants(postgres, count, channelId) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tillgate-bench-'));
  const rows = Array.from({ length: count }, (_, index) => {
    const number = String(index).padStart(7, '0');
    return `SHOP-${number},가게 ${number},${channelId},POS-${number},Counter`;
  });
  try {
    const file = path.join(folder, 'shops.csv');
    fs.writeFileSync(file, ['merchantId,name,channels,posId,terminalName', ...rows].join('\r\n'));
    const startedAtMs = performance.now();
    await runCommand(['import', file], { DATABASE_URL: postgres.url });
    const seconds = (performance.now() - startedAtMs) / 1000;
    const lines = fs.readFileSync(path.join(folder, 'shops.keys.csv'), 'utf8').split('\n');
    const keys = lines.slice(1).map((line) => line.split(','));
    const terminals = keys.filter(([, posId]) => posId).map(([, posId, key]) => ({ posId, key }));
    return { seconds, terminals };
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

/** Inserts a pending payment for each terminal, and notes the answer that a poll must get. */
async function addPayments(postgres, terminals) {
  const createdAt = new Date();
  const expiresAt = new Date(createdAt.getTime() + 3_600_000);
  const randomDigits = () => String(Math.floor(Math.random() * 1e7)).padStart(7, '0');
  const numbers = terminals.map((terminal) => {
    const transactionNo = `270102${randomDigits()}${randomDigits()}`;
    // prettier-ignore
    terminal.payments = [JSON.stringify({
      transactionNo, posId: terminal.posId, orderNo: 'A-1042', status: 'PENDING', stage: 'ISSUED',
      responseCode: '1000', statusVersion: 1, amount: 12000, refundedAmount: 0, currency: 'KRW',
      channel: null, approvalNo: null, createdAt, approvedAt: null, expiresAt,
    })];
    return transactionNo;
  });

  const database = new Client(postgres.url);
  await database.connect();
  await database.query(
    `INSERT INTO payments (transaction_no, merchant_id, pos_id, order_no, amount, currency,
                           channels, created_at, expires_at)
     SELECT number, merchant_id, pos_id, 'A-1042', 12000, currency, channels, $3, $4
     FROM unnest($1::text[], $2::text[]) AS made (number, pos_id)
     JOIN terminals USING (pos_id) JOIN merchants USING (merchant_id)`,
    [numbers, terminals.map(({ posId }) => posId), createdAt, expiresAt],
  );
  await database.query('VACUUM ANALYZE');
  await database.end();
}

module.exports = { addPayments, importMerchants };

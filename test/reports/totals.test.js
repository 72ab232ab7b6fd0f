const { runTillgate, startCluster, waitFor, withConnection } = require('../support');
const { Shop, zoneAtNoon } = require('./shop');

let cluster;

beforeAll(async () => {
  cluster = await startCluster({ redis: false });
});

const openShop = () => Shop.open(cluster, { timeZone: zoneAtNoon() });
const counters = (...args) =>
  runTillgate(['counters', ...args], { DATABASE_URL: cluster.databaseUrl });

const figures = (approvedCount, approvedAmount, reversedAmount, refundedAmount, netAmount) => {
  return { approvedCount, approvedAmount, reversedAmount, refundedAmount, netAmount };
};

/** Ages the journal, so that the next sweep folds it. */
async function fold() {
  await cluster.sql("UPDATE sales_journal SET at = at - interval '10 s'");
  await waitFor(async () => (await cluster.sql('SELECT FROM sales_journal')).length === 0);
}

test('totals count approvals, reversals and refunds, the same before and after a fold', async () => {
  const shop = await openShop();
  const { bank, card, tills } = shop;
  await tills[0].confirm(await shop.sell(10_000));
  await shop.sell(700, { till: tills[1], wallet: card });
  await tills[0].cancel(await shop.sell(2000));
  await shop.refund(await shop.sell(3000), 'R-1', 3000);
  const partly = await shop.sell(5000);
  await shop.refund(partly, 'R-1', 1000);
  await shop.refund(partly, 'R-2', 500, 'refund_failed');
  await bank.report('reversed', partly, { approvalNo: '30018842' }).expect(200);
  // None of these is a sale: pending, declined, reversed early, approved too late.
  await tills[0].newPayment();
  await bank.report('declined', await tills[0].newPayment()).expect(200);
  await bank.report('reversed', await tills[0].newPayment(), { approvalNo: '1' }).expect(200);
  await bank.approve((await tills[0].cancel(await tills[0].newPayment())).payment).expect(200);

  const ofBank = figures(4, 20_000, 6000, 4000, 10_000);
  const ofCard = figures(1, 700, 0, 0, 700);
  for (const step of [() => {}, fold]) {
    await step();
    expect(await shop.get('totals')).toEqual({
      ...figures(5, 20_700, 6000, 4000, 10_700),
      byChannel: { [bank.channelId]: ofBank, [card.channelId]: ofCard },
    });
    const cardOnly = { ...ofCard, byChannel: { [card.channelId]: ofCard } };
    expect(await shop.get('totals', { channel: card.channelId })).toEqual(cardOnly);
    expect(await shop.get('totals', { posId: tills[1].posId })).toEqual(cardOnly);
    expect(await shop.get('totals', {}, { key: tills[1].key })).toEqual(cardOnly);
    const nothing = { ...figures(0, 0, 0, 0, 0), byChannel: {} };
    expect(await shop.get('totals', { to: '2025-01-01' })).toEqual(nothing);
  }
  await shop.request('totals', { posId: tills[0].posId }, { key: tills[1].key }).expect(404);
  expect(await counters('--merchant', shop.merchantId)).toMatchObject({ status: 0 });
});

test("a refund counts on its own day, and the approval's day stays as it was", async () => {
  const shop = await Shop.open(cluster, { timeZone: 'Asia/Seoul' });
  const payment = await shop.sell(5000);
  // Moves the approval to 00:30 on 2 January in Seoul, when it is still the 1st in UTC.
  await cluster.sql(`SET session_replication_role = replica;
    UPDATE payment_events SET at = '2025-01-01T15:30Z' WHERE transaction_no = '${payment.transactionNo}'`);
  expect((await counters('--rebuild', '--merchant', shop.merchantId)).status).toBe(0);

  await shop.refund(payment, 'R-1', 2000);
  expect(await shop.get('totals', { to: '2025-01-01' })).toMatchObject({ approvedCount: 0 });
  expect(await shop.get('totals', { to: '2025-01-02' })).toMatchObject(
    figures(1, 5000, 0, 0, 5000),
  );
  const since = await shop.get('totals', { from: '2025-01-03' });
  expect(since).toMatchObject(figures(0, 0, 0, 2000, -2000));
});

test('the ranking merges stored and recent sales, and pages through ties', async () => {
  const shop = await openShop();
  const terminals = [];
  for (const n of [1, 2, 3, 4, 5]) {
    terminals.push(await cluster.addTerminal(shop, { posId: `RANK-${n}`, name: `계산대 ${n}` }));
  }
  const sale = (n, amount) => ({ posId: `RANK-${n}`, amount, createdAt: new Date() });
  await shop.insert([sale(1, 100), sale(2, 300), sale(3, 300), sale(4, 900)]);
  await fold();
  await shop.insert([sale(1, 400), sale(5, 300)]);

  const ranking = await shop.all('terminals', { sort: 'sales', limit: 2 });
  expect(ranking.map((item) => [item.name, item.approvedCount, item.approvedAmount])).toEqual([
    ['계산대 4', 1, 900],
    ['계산대 1', 2, 500],
    ['계산대 2', 1, 300],
    ['계산대 3', 1, 300],
    ['계산대 5', 1, 300],
  ]);
  const byId = await shop.all('terminals', { sort: 'posId', limit: 3 });
  expect(byId.map((item) => item.approvedAmount)).toEqual([0, 0, 500, 300, 300, 900, 300]);
  expect(await shop.all('terminals', { sort: 'sales', day: '2025-01-01' })).toEqual([]);
});

test('an approval does not wait for a locked counter', async () => {
  const shop = await openShop();
  await withConnection(cluster.databaseUrl, async (client) => {
    await client.query('BEGIN; LOCK sales_counters, unseen_approvals IN EXCLUSIVE MODE');
    await shop.sell(1000);
    expect(await shop.get('totals')).toMatchObject({ approvedAmount: 1000 });
  });
});

test('wrong counters are named, and two rebuilds at once correct them while sales go on', async () => {
  const shop = await openShop();
  await shop.sell(1000);
  await fold();
  const { merchantId } = shop;
  await cluster.sql(`
    UPDATE sales_counters SET approved_amount = 1 WHERE merchant_id = '${merchantId}' AND pos_id = '*';
    DELETE FROM sales_counters WHERE merchant_id = '${merchantId}' AND channel = '*';
    INSERT INTO sales_counters VALUES ('${merchantId}', '*', '2020-01-01', 'ghost', 1, 5, 0, 0)`);

  const check = await counters('--merchant', merchantId, '--from', '2021-01-01');
  expect(check.status).toBe(1);
  expect(check.stdout).toContain('the events give approvedAmount +999');
  expect(check.stdout).toContain('Counters wrong: 2');

  let sold = 1;
  let rebuilding = true;
  const selling = shop.tills.map(async (till) => {
    for (; rebuilding; sold++) await shop.sell(1000, { till });
  });
  const rebuilds = await Promise.all([counters('--rebuild'), counters('--rebuild')]);
  rebuilding = false;
  await Promise.all(selling);

  expect(rebuilds.map(({ status }) => status)).toEqual([0, 0]);
  const totals = await shop.get('totals', { from: '2019-01-01' });
  expect(totals).toMatchObject({ approvedCount: sold, approvedAmount: 1000 * sold });
  expect(Object.keys(totals.byChannel)).toEqual([shop.bank.channelId]);
  expect(await counters()).toMatchObject({ status: 0, stderr: '' });
});

describe('a purge', () => {
  /** Two sales counted on 1 January 2025, and one today. */
  async function shopWithOldSales() {
    const shop = await openShop();
    const createdAt = '2025-01-01T00:00Z';
    const old = await shop.insert([300, 50].map((amount) => ({ amount, createdAt })));
    await cluster.sql(`SET session_replication_role = replica;
      UPDATE payment_events AS event SET at = timestamp '2025-01-01 12:00' AT TIME ZONE '${shop.timeZone}'
      FROM payments WHERE payments.transaction_no = event.transaction_no
        AND merchant_id = '${shop.merchantId}'`);
    expect((await counters('--rebuild', '--merchant', shop.merchantId)).status).toBe(0);
    await shop.sell(1000);
    return { shop, number: old[0].transactionNo };
  }

  test.each([
    ['of a payment', 'DELETE FROM payments WHERE transaction_no = $1'],
    [
      'of a payment and its events in one statement',
      `WITH purged AS (DELETE FROM payments WHERE transaction_no = $1 RETURNING transaction_no)
       DELETE FROM payment_events WHERE transaction_no IN (SELECT * FROM purged)`,
    ],
  ])('%s keeps its totals through a rebuild, which corrects other days', async (_, purge) => {
    const { shop, number } = await shopWithOldSales();
    const { merchantId } = shop;
    await cluster.sql(purge, [number]);
    await cluster.sql(
      "INSERT INTO sales_counters VALUES ($1, '*', '2020-01-01', 'x', 1, 5, 0, 0)",
      [merchantId],
    );

    const { stdout } = await counters('--rebuild', '--merchant', merchantId);
    expect(await shop.get('totals', { to: '2025-01-01' })).toMatchObject(
      figures(2, 350, 0, 0, 350),
    );
    expect(await shop.get('totals', { from: '2019-01-01' })).toMatchObject({ netAmount: 1350 });
    expect(stdout).toMatch(/deleted payments.*: 1\.\n.*Counters corrected: 1\./);
    expect(await counters('--merchant', merchantId)).toMatchObject({ status: 0 });
  });

  test('cannot take the events of a payment that stays', async () => {
    const { number } = await shopWithOldSales();
    await expect(
      cluster.sql('DELETE FROM payment_events WHERE transaction_no = $1', [number]),
    ).rejects.toThrow(/delete the payment first/);
  });
});

test('a total beyond 2^53 is exact', async () => {
  const shop = await openShop();
  await cluster.sql(
    "INSERT INTO sales_counters VALUES ($1, '*', '2020-01-01', 'bank', 1, 9007199254740993, 0, 0)",
    [shop.merchantId],
  );
  const { text } = await shop.request('totals', { to: '2020-01-01' }).expect(200);
  expect(text).toContain('"netAmount":9007199254740993');
});

const { startCluster, waitFor } = require('../support');
const { Shop, allPages, numbersOf, sorted, zoneAtNoon } = require('./shop');

const ALWAYS = { from: '2000-01-01', to: '2100-01-01' };
let cluster;

beforeAll(async () => {
  cluster = await startCluster({ redis: false });
});

const search = async (query) =>
  (await cluster.admin('get', '/payments').query(query).expect(200)).body;

describe('filters and sorts', () => {
  let shop;
  let payments;

  beforeAll(async () => {
    shop = await Shop.open(cluster);
    const neighbour = await Shop.open(cluster);
    // Three days in Seoul, with many ties in both time and amount.
    const history = ({ tills }) =>
      Array.from({ length: 90 }, (_, n) => ({
        createdAt: `2025-03-0${1 + (n % 3)}T0${n % 4}:00:00.000Z`,
        amount: 1000 * (1 + (n % 7)),
        posId: tills[n % 2].posId,
        status: n % 5 === 0 ? 'DECLINED' : 'APPROVED',
        channel: n % 11 < 4 ? 'card' : 'bank',
        orderNo: `A-${n % 13}`,
        approvalNo: `00${n % 17}`,
      }));
    payments = await shop.insert(history(shop));
    await neighbour.insert(history(neighbour));
  });

  const FILTERS = [
    () => ({}),
    () => ({ posId: shop.tills[1].posId }),
    () => ({ status: 'DECLINED' }),
    () => ({ status: 'APPROVED', channel: 'card', posId: shop.tills[0].posId }),
    () => ({ channel: 'bank' }),
    () => ({ orderNo: 'A-3' }),
    () => ({ approvalNo: '004' }),
  ];

  test.each([
    ['newest', '2025-03-02', '2025-03-02'],
    ['newest', '2025-02-01', '2025-03-02'],
    ['amount', '2025-03-02', '2025-03-02'],
    ['amount', '2025-03-02', '2026-01-01'],
  ])('by %s from %s to %s, pages show each match once', async (sort, from, to) => {
    for (const filter of FILTERS.map((make) => make())) {
      const expected = payments
        .filter(({ createdAt }) => createdAt >= from && createdAt.slice(0, 10) <= to)
        .filter((payment) => Object.keys(filter).every((name) => payment[name] === filter[name]));
      expect(expected.length).toBeGreaterThan(0);
      const listed = await shop.all('payments', { ...filter, from, to, sort, limit: 7 });
      expect(numbersOf(listed)).toEqual(numbersOf(sorted(expected, sort)));
    }
  });

  test.each(['newest', 'amount'])(
    "the administrator's list by %s covers all merchants",
    async (sort) => {
      const query = { from: '2025-03-02', to: '2025-03-03', status: 'DECLINED', sort, limit: 10 };
      const listed = await allPages((cursor) => search({ ...query, cursor }));
      expect(new Set(numbersOf(listed)).size).toBe(24);
      expect(listed).toEqual(sorted(listed, sort));
      const own = await search({ ...query, limit: 100, merchantId: shop.merchantId });
      expect(own.items).toEqual(listed.filter((item) => item.merchantId === shop.merchantId));
      expect(own.items).toHaveLength(12);
    },
  );

  test('a page has 20 items by default, and empty parameters count as absent', async () => {
    const page = await shop.get('payments', { ...ALWAYS, status: '', cursor: '', limit: '' });
    expect(page.items).toHaveLength(20);
  });

  test.each([
    [{ limit: 101 }, 'limit'],
    [{ from: '2025-02-30' }, 'from'],
    [{ to: '0000-01-01' }, 'to'],
    [{ from: '2025-03-02', to: '2025-03-01' }, 'from'],
    [{ status: 'PAID' }, 'status'],
    [{ sort: 'oldest' }, 'sort'],
    [{ cursor: 'abc' }, 'cursor'],
    [{ orderNo: "1' OR '1" }, 'orderNo'],
    [{ stauts: 'APPROVED' }, 'stauts'],
  ])('%j is refused, naming %s', async (query, field) => {
    const { body } = await shop.request('payments', query).expect(400);
    expect(body).toMatchObject({
      responseCode: '4000',
      detail: expect.stringMatching(`^${field} `),
    });
  });

  test('a cursor of one sort is refused by the other', async () => {
    const { nextCursor: cursor } = await shop.get('payments', ALWAYS);
    await shop.request('payments', { ...ALWAYS, cursor, sort: 'amount' }).expect(400);
  });

  test("only the merchant's own key reads its reports, and only of its own terminals", async () => {
    const other = await Shop.open(cluster);
    for (const path of ['payments', 'payments.csv', 'payments.xlsx', 'refunds', 'terminals']) {
      for (const key of [other.key, shop.tills[0].key, 'wrong']) {
        await shop.request(path, ALWAYS, { key }).expect(401);
      }
    }
    await shop.request('totals', {}, { key: other.key }).expect(401);
    await shop.request('totals', {}, { key: other.tills[0].key }).expect(401);
    for (const path of ['payments', 'payments.csv', 'totals']) {
      await other.request(path, { ...ALWAYS, posId: shop.tills[0].posId }).expect(404);
    }
    const crossed = { ...ALWAYS, merchantId: other.merchantId, posId: shop.tills[0].posId };
    expect((await search(crossed)).items).toEqual([]);
    await cluster.node.adminHttp.get('/admin/v1/payments').expect(401);
  });
});

test.each([
  ['Asia/Seoul', '2025-01-02', '2025-01-01T15:00Z', 24],
  ['America/New_York', '2025-03-09', '2025-03-09T05:00Z', 23],
  ['America/New_York', '2025-11-02', '2025-11-02T04:00Z', 25],
  // These have no midnight, and two of them.
  ['America/Havana', '2025-03-09', '2025-03-09T05:00Z', 23],
  ['America/Havana', '2025-11-02', '2025-11-02T04:00Z', 25],
])('in %s, %s begins at %s and has %i hours', async (timeZone, day, start, hours) => {
  const shop = await Shop.open(cluster, { timeZone });
  const lengthMs = hours * 3_600_000;
  const [, first, last] = await shop.insert(
    [-1, 0, lengthMs - 1, lengthMs].map((ms, index) => ({
      createdAt: new Date(Date.parse(start) + ms),
      amount: 1 + index,
      orderNo: 'EDGE',
    })),
  );
  for (const query of [{ sort: 'newest' }, { sort: 'amount' }, { orderNo: 'EDGE' }]) {
    const { items } = await shop.get('payments', { from: day, to: day, ...query });
    expect(numbersOf(items)).toEqual(numbersOf([last, first]));
  }
  const { items } = await search({ from: day, to: day, limit: 100 });
  const own = items.filter(({ merchantId }) => merchantId === shop.merchantId);
  expect(numbersOf(own)).toEqual(numbersOf([last, first]));
});

test("today's list shows payments as a POS sees them, each once while more arrive", async () => {
  const shop = await Shop.open(cluster, { timeZone: zoneAtNoon() });
  await shop.insert([{ createdAt: new Date(Date.now() - 86_400_000) }]);
  const before = [];
  for (let n = 0; n < 6; n++) before.push(await shop.sell(1000));

  const listed = await shop.all('payments', { limit: 2 }, () => shop.sell(1000));
  expect(numbersOf(listed)).toEqual(numbersOf(sorted(before)));
  expect(listed[0]).toEqual((await shop.tills[0].lookUp(listed[0])).payment);
  const byAmount = numbersOf(
    await shop.all('payments', { limit: 4, sort: 'amount' }, () => shop.sell(1000)),
  );
  expect(byAmount).toEqual([...new Set(byAmount)]);
  expect(byAmount).toEqual(expect.arrayContaining(numbersOf(before)));
});

test('a number finds its payment on any day and at any merchant, a refused approval too', async () => {
  const [shop, other] = [await Shop.open(cluster), await Shop.open(cluster)];
  const [old] = await other.insert([
    { createdAt: '2021-05-05T00:00Z', orderNo: 'OLD-1', approvalNo: '0077' },
  ]);
  const refused = await shop.tills[0].newPayment();
  await shop.tills[0].cancel(refused);
  await shop.bank.approve(refused, { approvalNo: '0077' }).expect(200);

  const found = async (query) => numbersOf((await search(query)).items);
  for (const name of ['transactionNo', 'orderNo']) {
    expect(await found({ [name]: old[name] })).toEqual([old.transactionNo]);
    expect(await found({ search: old[name] })).toEqual([old.transactionNo]);
  }
  expect(await found({ approvalNo: '0077' })).toEqual(numbersOf([refused, old]));
  expect(await found({ search: '0077', to: '2021-05-05' })).toEqual([old.transactionNo]);
  expect(await found({ search: '77' })).toEqual([]);
  const own = await shop.all('payments', { ...ALWAYS, approvalNo: '0077' });
  expect(numbersOf(own)).toEqual([refused.transactionNo]);
  expect(await shop.all('payments', { search: old.transactionNo })).toEqual([]);
});

test('refunds are listed with the times of request and result', async () => {
  const shop = await Shop.open(cluster, { timeZone: zoneAtNoon() });
  const payment = await shop.sell(9000);
  await shop.refund(payment, 'R-1', 1000);
  await shop.refund(payment, 'R-2', 2000, 'refund_failed');
  await shop.refund(payment, 'R-3', 3000, null);
  await shop.tills[0].cancel(await shop.sell(500));

  const time = expect.stringMatching(/^\d{4}-.*Z$/);
  const shared = { transactionNo: payment.transactionNo, requestedAt: time };
  expect(await shop.all('refunds', { limit: 2 })).toMatchObject([
    { ...shared, refundNo: 'R-3', amount: 3000, state: 'PENDING', settledAt: null },
    { ...shared, refundNo: 'R-2', amount: 2000, state: 'FAILED', settledAt: time },
    { ...shared, refundNo: 'R-1', amount: 1000, state: 'SUCCEEDED', settledAt: time },
  ]);
  expect(await shop.all('refunds', { to: '2025-01-01' })).toEqual([]);
});

test('unseen lists the approvals that no POS was told of, until one is', async () => {
  const shop = await Shop.open(cluster, { timeZone: zoneAtNoon() });
  const [seen, missed, reversed] = [await shop.sell(1), await shop.sell(2), await shop.sell(3)];
  await shop.tills[0].lookUp(seen);
  await shop.bank.report('reversed', reversed, { approvalNo: '30018842' }).expect(200);
  // Spares the test the seconds for which sales gather in the journal.
  await cluster.sql("UPDATE sales_journal SET at = at - interval '10 s'");

  const unseen = async (sort) => numbersOf(await shop.all('payments', { unseen: true, sort }));
  await waitFor(async () => expect(await unseen('newest')).toEqual([missed.transactionNo]));
  expect(await unseen('amount')).toEqual([missed.transactionNo]);
  expect(numbersOf((await search({ unseen: true })).items)).toContain(missed.transactionNo);

  await cluster.sql('INSERT INTO poll_counts VALUES ($1, 1, now())', [missed.transactionNo]);
  expect(await unseen('newest')).toEqual([]);
  await cluster.sql('UPDATE unseen_approvals SET review_at = now()');
  const kept = 'SELECT FROM unseen_approvals WHERE merchant_id = $1';
  await waitFor(async () => (await cluster.sql(kept, [shop.merchantId])).length === 0);
});

const { startCluster } = require('../support');

let cluster;
const list = async (path, query) =>
  (await cluster.admin('get', path).query(query).expect(200)).body;

beforeAll(async () => {
  cluster = await startCluster({ redis: false });
  await cluster.addChannel({ channelId: 'bank', name: 'First Bank' });
  for (const [merchantId, name] of [
    ['m3', '100% Juice'],
    ['m1', '김밥천국'],
    ['m2', 'Corner Cafe'],
  ]) {
    await cluster.addTerminal(await cluster.addMerchant({ merchantId, name }), {
      posId: `T-${merchantId}`,
    });
  }
});

test('pages go by id, show each entry once, and hold no key', async () => {
  const first = await list('/merchants', { limit: 2 });
  const second = await list('/merchants', { limit: 2, cursor: first.nextCursor });
  expect(first.items.map((item) => item.merchantId)).toEqual(['m1', 'm2']);
  expect(second).toMatchObject({ items: [{ merchantId: 'm3' }], nextCursor: null });

  const everything = [first, await list('/terminals'), await list('/channels')];
  expect(everything[2].items).toMatchObject([{ channelId: 'bank' }]);
  expect(JSON.stringify(everything)).not.toMatch(/key|secret|whsec/i);
});

test.each([
  ['CAFE', ['m2']],
  ['김밥', ['m1']],
  ['M3', ['m3']],
  ['%', ['m3']],
  ["'", []],
])('a search for %s finds %j', async (search, merchantIds) => {
  const { items } = await list('/merchants', { search });
  expect(items.map((item) => item.merchantId)).toEqual(merchantIds);
});

test("terminals can be narrowed to a merchant's", async () => {
  expect((await list('/terminals', { merchantId: 'm2' })).items).toMatchObject([{ posId: 'T-m2' }]);
});

test.each(['limit=101', 'cursor=nonsense', 'serch=x'])('%s is refused by name', async (query) => {
  const { body } = await cluster.admin('get', `/merchants?${query}`).expect(400);
  expect(body.detail).toContain(query.split('=')[0]);
});

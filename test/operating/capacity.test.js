const { memoryWithKeys } = require('../../bench/rig/redis-fill');
const { HttpTill, runTillgate, startCluster } = require('../support');

async function capacity(...args) {
  const { stdout } = await runTillgate(['capacity', '--json', ...args]);
  return JSON.parse(stdout).calculated;
}

test('keys follow the rate and the deadline, and only nodes follow the polls', async () => {
  const { usual, worst } = await capacity('--rate', '2000');
  expect(usual).toMatchObject({ pollsPerSecond: 10_000, redisKeys: 250_000 });
  expect(worst).toMatchObject({ pollsPerSecond: 240_000, redisBytes: usual.redisBytes });
  expect(worst.nodes).toBeGreaterThan(usual.nodes);
  expect(usual.maxmemoryBytes).toBeGreaterThanOrEqual(2 * usual.redisBytes);

  const slow = await capacity('--rate', '0.5', '--ttl', '595', '--polls', '8', '--protocol', 'TCP');
  expect(slow.usual).toMatchObject({ pollsPerSecond: 4, redisKeys: 300, nodes: 2 });
  expect(slow.worst.pollsPerPayment).toBe(595);
});

test("the estimates agree with a real Redis and a real node's pools", async () => {
  const cluster = await startCluster();
  const { terminal, wallet } = await cluster.enrol();
  const till = new HttpTill(cluster.node, terminal);
  const created = await till.newPayment();
  await wallet.approve(created).expect(200);
  const { payment } = await till.confirm(created);
  const connections = await cluster.node.metric('tillgate_ledger_connections_max');
  await cluster.node.stop();

  const { usual } = await capacity('--rate', '100');
  const real = await memoryWithKeys(cluster.redisServer.url, payment, 12_500);
  expect(Math.abs(usual.redisBytes / real - 1)).toBeLessThan(0.15);
  expect(usual.databaseConnections).toBe(usual.nodes * connections);
});

test('the report tells calculated figures from measured ones', async () => {
  const { stdout } = await runTillgate(['capacity', '--rate', '100', '--per-day', '500000']);
  expect(stdout).toMatch(/^Calculated +usual +worst$.*^Measured/ms);
  expect(stdout).toMatch(/Redis keys +12,500 +12,500/);
  expect(stdout).toMatch(/Safe maxmemory +64mb +64mb/);
  expect(stdout).toMatch(/growth a day .* 500,000 payments/);
});

test.each([
  [['--rate', '1,500'], /--rate must be a number/],
  [['--rate', '0', '--ttl', '0'], /--rate must be .*; --ttl must be/],
  [['--rate', '1', '--per-day', '90000'], /--per-day is more than a whole day/],
])('%j is refused with its cause', async (args, cause) => {
  const { status, stdout, stderr } = await runTillgate(['capacity', ...args]);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toMatch(cause);
});

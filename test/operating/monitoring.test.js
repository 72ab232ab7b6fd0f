// The shipped dashboard and rules, against a real Prometheus that scrapes a busy node.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const yaml = require('yaml');
const { locate } = require('../../scripts/programs');
const { startPrometheus } = require('../../scripts/servers');
const support = require('../support');

const { HttpTill, ROOT, TcpTerminal, UNKNOWN_PAYMENT, onCleanUp, startCluster, waitFor } = support;

const RULES_FILE = path.join(ROOT, 'monitoring', 'alerts.yml');
const RULE_TESTS_FILE = path.join(__dirname, 'alerts.test.yml');
const rules = yaml.parse(fs.readFileSync(RULES_FILE, 'utf8')).groups[0].rules;
const dashboard = require('../../monitoring/grafana/dashboard.json');

const INSTALL_TIMEOUT_MS = 240_000;
let cluster, node, prometheus, shop, till, tcp, payment;

beforeAll(async () => {
  locate('prometheus');
  cluster = await startCluster({
    redis: { args: ['--maxmemory', '64mb', '--maxmemory-policy', 'volatile-ttl'] },
    env: { TILLGATE_ORDER_OVERDUE_SECONDS: '0' },
  });
  node = cluster.node;
  prometheus = await startPrometheus([node.adminPort], RULES_FILE);
  onCleanUp(() => prometheus.stop());

  shop = await cluster.enrol();
  till = new HttpTill(node, shop.terminal);
  tcp = await TcpTerminal.signedOn(node, shop.terminal);
  payment = await till.newPayment();
  await shop.wallet.approve(payment).expect(200);
  await till.refund(payment, { refundNo: 'R1', amount: 100 });
}, INSTALL_TIMEOUT_MS);

function promtool(args, input) {
  const { status, stdout, stderr } = spawnSync(locate('promtool'), args, { input });
  return status === 0 ? 'passed' : `${stdout}${stderr}`;
}

const scrape = async () => (await node.adminHttp.get('/metrics').expect(200)).text;

async function askPrometheus(target) {
  const answer = await (await fetch(`${prometheus.url}/api/v1/${target}`)).json();
  if (answer.status !== 'success') throw new Error(`${target}: ${answer.error}`);
  return answer.data;
}

async function hasFigures(query) {
  const { result } = await askPrometheus(`query?${new URLSearchParams({ query })}`);
  return result.some(({ value }) => Number.isFinite(Number(value[1])));
}

test('every alert says what to do, and fires only when it should', () => {
  const tested = yaml.parse(fs.readFileSync(RULE_TESTS_FILE, 'utf8')).tests;
  expect(tested.map(({ name }) => `Tillgate${name}`)).toEqual(rules.map(({ alert }) => alert));
  expect(rules.filter(({ annotations }) => !annotations.action)).toEqual([]);
  expect(promtool(['test', 'rules', RULE_TESTS_FILE])).toBe('passed');
  expect(promtool(['check', 'config', path.join(ROOT, 'monitoring/prometheus.yml')])).toBe(
    'passed',
  );
});

test('every query of the dashboard gives figures', async () => {
  const queries = dashboard.panels
    .flatMap(({ targets = [] }) => targets)
    .map(({ expr }) =>
      expr
        .replaceAll('$job', 'tillgate')
        .replaceAll('$instance', '.*')
        .replace(/\$__rate_interval|\$__range/g, '1m'),
    );
  expect(queries.length).toBeGreaterThan(30);
  let empty = queries;
  await waitFor(async () => {
    const polls = Array.from({ length: 10 }, () => [till.lookUp(payment), tcp.lookUp(payment)]);
    await Promise.all([...polls.flat(), till.lookUp(UNKNOWN_PAYMENT)]);
    const found = await Promise.all(empty.map(hasFigures));
    empty = empty.filter((_, index) => !found[index]);
    expect(empty).toEqual([]);
  });
});

test('every rule is evaluated on series that exist, and notices the overdue refund', async () => {
  const selector = /\b(?:tillgate_|process_|up\b)\w*(?:\{.*?\})?/g;
  const selectors = rules.flatMap(({ expr }) => expr.match(selector));
  await waitFor(async () => {
    const found = await Promise.all(selectors.map(hasFigures));
    expect(selectors.filter((_, index) => !found[index])).toEqual([]);
    const evaluated = (await askPrometheus('rules')).groups[0].rules;
    expect(evaluated.map(({ health }) => health)).toEqual(rules.map(() => 'ok'));
    const { alerts } = evaluated.find(({ name }) => name === 'TillgateAttentionNeeded');
    expect(alerts[0].annotations.summary).toMatch(/need a person: 1$/);
  });
});

test('the metrics pass promtool, and no series comes with a new merchant', async () => {
  const ourSeries = (text) => text.match(/^tillgate_\S+/gm);
  const before = await scrape();
  const other = new HttpTill(node, (await cluster.enrol()).terminal);
  await other.lookUp(await other.newPayment());
  await other.confirm(UNKNOWN_PAYMENT);
  const after = await scrape();
  expect(promtool(['check', 'metrics'], after)).toBe('passed');
  expect(ourSeries(after)).toEqual(ourSeries(before));
});

test("the manual's table names every metric, and no other", async () => {
  const manual = fs.readFileSync(path.join(ROOT, 'docs', 'monitoring.md'), 'utf8');
  const listed = manual
    .split('## Metrics\n')[1]
    .split('\n## ')[0]
    .match(/^\| `[^|]+/gm)
    .flatMap((cell) => cell.match(/\w+/g));
  const metrics = (await scrape()).match(/(?<=^# TYPE tillgate_)\w+/gm);
  expect(listed.sort()).toEqual(metrics.sort());
});

test.each([
  ['/docs', 'Range', 'bytes=99999999-'],
  ['/assets/logo.svg', 'If-Match', '"another"'],
])("%s with a %s that cannot be met is the caller's fault", async (page, header, value) => {
  const { body } = await node.http.get(page).set(header, value).expect(400);
  expect(body.detail).toContain(header);
});

test('connections, refusals and open orders are counted', async () => {
  const connections = () => node.metric('tillgate_connections', { protocol: 'tcp' });
  const refusals = (protocol) => node.metric('tillgate_refusals_total', { protocol, code: '4091' });
  const second = await TcpTerminal.signedOn(node, shop.terminal);
  expect(await connections()).toBe(2);
  for (const pos of [till, second]) await pos.create({ orderNo: payment.orderNo, amount: 1 });
  expect([await refusals('http'), await refusals('tcp')]).toEqual([1, 1]);
  second.socket.destroy();
  await waitFor(async () => (await connections()) === 1);
  await waitFor(async () => (await node.metric('tillgate_open_orders')) === 1);
});

test("Redis's figures are its own, and absent rather than 0 once it is gone", async () => {
  expect(await node.metric('tillgate_redis_memory_max_bytes')).toBe(64 * 2 ** 20);
  await cluster.redis.config('SET', 'maxmemory', '1');
  await waitFor(async () => (await node.metric('tillgate_redis_evicted_keys_total')) > 0);
  expect(await node.metric('tillgate_redis_keys')).toBe(await cluster.redis.dbsize());

  await cluster.redisServer.kill();
  await waitFor(async () =>
    expect(await scrape()).not.toMatch(/^tillgate_redis_(keys|memory|evicted)/m),
  );
});

test('a failure can be found in the log from its answer, over both protocols', async () => {
  await cluster.sql('ALTER TABLE payments ADD CHECK (amount <> 777)');
  const [overHttp, overTcp] = [
    await till.create({ amount: 777 }),
    await tcp.create({ amount: 777 }),
  ];
  expect([overHttp.code, overTcp.code]).toEqual(['5030', '5030']);
  await waitFor(() =>
    expect(node.logs.filter(({ message }) => message === 'A request failed')).toMatchObject([
      { requestId: overHttp.headers['x-request-id'] },
      { posId: overTcp.posId, seq: overTcp.seq },
    ]),
  );
});

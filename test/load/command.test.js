// `tillgate load`, as an operator runs it. Its speed limit is set out of the way.
const { freePort, startRedis } = require('../../scripts/servers');
const { onCleanUp, query, runTillgate, startCluster, startSandbox } = require('../support');
const { temporaryFolder } = require('../support');

const local = (port) => `http://127.0.0.1:${port}`;

async function load(node, env, ...args) {
  const target = ['--url', local(node.httpPort), '--admin', local(node.adminPort)];
  const pace = ['--rate', '40', '--seconds', '2', '--terminals', '8', '--max-p95', '60000'];
  const run = await runTillgate(['load', ...target, ...pace, ...args], env);
  return { ...run, figures: args.includes('--json') ? JSON.parse(run.stdout) : undefined };
}

const overTcp = (node) => ['--tcp', `127.0.0.1:${node.tcpPort}`];

async function startLive(options) {
  const cluster = await startCluster(options);
  const run = (...args) => load(cluster.node, { TILLGATE_ADMIN_KEY: cluster.adminKey }, ...args);
  const scenario = (name, ...args) => run('--allow-live', '--json', '--scenario', name, ...args);
  return { cluster, run, scenario };
}

test.concurrent('whole sales in a sandbox, over both protocols, with its saved key', async () => {
  const redis = await startRedis();
  onCleanUp(() => redis.stop());
  const node = await startSandbox({ REDIS_URL: redis.url });
  const { databaseUrl } = node;
  const env = { TILLGATE_DATA_DIR: node.dataDir };

  const pace = ['--seconds', '4', '--terminals', '20'];
  const [http, tcp] = await Promise.all([
    load(node, env, ...pace),
    load(node, env, ...pace, ...overTcp(node), '--json'),
  ]);
  expect(http.stdout).toMatch(/^poll +160 +0( +[\d.]+){4}$/m);
  expect(http.stdout.match(/^ +\d s █+ [\d.]+$/gm)).toHaveLength(4);
  expect([http.status, tcp.status]).toEqual([0, 0]);
  expect(await node.metric('tillgate_polls_total', { protocol: 'tcp' })).toBe(160 + 20);

  const confirmed = await query(databaseUrl, "SELECT FROM payments WHERE stage = 'CONFIRMED'");
  const overHttp = Number(/^FINAL +(\d+)/m.exec(http.stdout)[1]);
  expect(confirmed).toHaveLength(overHttp + tcp.figures.operations.confirm.requests);
  const enabled = await query(databaseUrl, 'SELECT merchant_id FROM merchants WHERE NOT disabled');
  expect(enabled).toEqual([{ merchant_id: 'demo' }]);
});

test.concurrent(
  'a live gateway is left untouched unless told, and never gets approvals',
  async () => {
    const { cluster, run } = await startLive({ redis: false });
    const refusals = await Promise.all([
      run('--scenario', 'hit'),
      run('--allow-live'),
      run('--rate', 'fast'),
      run('--tcp', 'nowhere'),
      run('--admin', local(cluster.node.httpPort)),
      load(cluster.node, { TILLGATE_ADMIN_KEY: 'wrong' }),
      load(cluster.node, { TILLGATE_DATA_DIR: temporaryFolder() }),
    ]);
    expect(refusals.map(({ status, stderr }) => `${status} ${stderr}`)).toEqual(
      [
        /^2 .*is not a sandbox.*--allow-live/,
        /^2 .*Only a sandbox takes made-up approvals/,
        /^2 .*--rate must be/,
        /^2 .*--tcp.*Give HOST:PORT/,
        /^2 .*Is --admin a gateway's admin port/,
        /^2 .*refused the admin key/,
        /^2 .*Set TILLGATE_ADMIN_KEY/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(await cluster.sql('SELECT FROM merchants')).toEqual([]);

    const closedPort = `127.0.0.1:${await freePort()}`;
    const unreachable = await run('--allow-live', '--scenario', 'hit', '--tcp', closedPort);
    expect(unreachable.stderr).toMatch(/A first poll failed \(.*ECONNREFUSED.*--tcp/);
  },
);

test.concurrent('hit and outage each pass only if Redis did what they say', async () => {
  const { cluster, scenario } = await startLive();
  // On a loaded machine Redis can time out by itself, so the share is checked loosely.
  const hit = await scenario('hit', ...overTcp(cluster.node));
  expect(hit.figures.operations.lookUp).toMatchObject({ requests: 80, failures: 0 });
  expect(hit.figures.cacheShare).toBeGreaterThan(0);
  expect(hit.status).toBe(hit.figures.cacheShare >= 0.95 ? 0 : 1);

  await cluster.redisServer.kill();
  const [outage, noHit] = await Promise.all([scenario('outage'), scenario('hit')]);
  expect(outage).toMatchObject({ status: 0, figures: { cacheShare: 0, failureCodes: {} } });
  expect(noHit.status).toBe(1);
  expect(noHit.figures.shortfalls).toEqual([expect.stringMatching(/Redis answered 0.0%/)]);
});

test.concurrent('miss polls payments whose keys have lapsed', async () => {
  const { scenario } = await startLive({ env: { TILLGATE_PAYMENT_TTL_SECONDS: '1' } });
  expect(await scenario('miss')).toMatchObject({ status: 0, figures: { cacheShare: 0 } });
});

test.concurrent('failed polls, or an outage that never came, fail the run', async () => {
  const { scenario } = await startLive({ redis: false, env: { TILLGATE_RATE_LIMIT: '5' } });
  const { status, figures } = await scenario('outage', '--terminals', '1');
  expect(status).toBe(1);
  expect(figures.shortfalls.join(' ')).toMatch(/\d+ × 4290.*more --terminals.*no outage/);
});

test.concurrent('a login in a URL is refused without being shown', async () => {
  const { status, stderr } = await runTillgate([
    'load',
    '--url',
    'https://ops:hunter2@127.0.0.1:1',
  ]);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/no login/)]);
  expect(stderr).not.toContain('hunter2');
});

// `npm run rehearse`: docs/deployment.md's own configurations and commands, on loopback.
// Each step starts from where the one before left the installation.
const { execFile, spawn } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');
const Redis = require('ioredis');
const supertest = require('supertest');
const { locate } = require('../../scripts/programs');
const servers = require('../../scripts/servers');
const support = require('../support');

const { HttpTill, ROOT, TcpTerminal, onCleanUp, query, waitFor } = support;
const run = promisify(execFile);
const folder = support.temporaryFolder();
const inFolder = (name) => path.join(folder, name);

const page = fs.readFileSync(path.join(ROOT, 'docs/deployment.md'), 'utf8');
const blockWith = (text) => page.match(/(?<=```\w+\n)[^`]+/g).find((block) => block.includes(text));

let cluster, databaseUrl, master, replica, balancer, shop;
const nodes = [];

async function kept(starting) {
  const server = await starting;
  onCleanUp(() => server.stop());
  return server;
}

async function startBalancer() {
  await run(
    locate('openssl'),
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=tillgate'].concat([
      '-addext',
      'subjectAltName=IP:127.0.0.1',
      '-keyout',
      'tls.pem.key',
      '-out',
      'tls.pem',
    ]),
    { cwd: folder },
  );
  const [httpPort, tcpPort] = [await servers.freePort(), await servers.freePort()];
  const configuration = blockWith('pos-http')
    .replace('/etc/haproxy/tillgate.pem', inFolder('tls.pem'))
    .replace('bind :443', `bind 127.0.0.1:${httpPort}`)
    .replace('bind :7700', `bind 127.0.0.1:${tcpPort}`)
    .replace(/10\.0\.0\.1(\d)(.*)/g, (_, number, rest) => {
      const node = nodes[number - 1];
      return `127.0.0.1${rest.replace(/8080|7700/g, (port) => (port === '8080' ? node.httpPort : node.tcpPort))}`;
    });
  fs.writeFileSync(inFolder('haproxy.cfg'), configuration);
  const haproxy = spawn(locate('haproxy'), ['-db', '-f', inFolder('haproxy.cfg')]);
  onCleanUp(() => haproxy.kill());
  const started = { tcpPort, log: '' };
  haproxy.stderr.on('data', (text) => (started.log += text));
  started.http = supertest
    .agent(`https://127.0.0.1:${httpPort}`)
    .ca(fs.readFileSync(inFolder('tls.pem')));
  await waitFor(() => started.http.get('/readyz').expect(200));
  return started;
}

async function startAgain(index) {
  const { httpPort, tcpPort } = nodes[index];
  balancer.log = '';
  nodes[index] = await cluster.addNode({
    TILLGATE_HTTP_PORT: httpPort,
    TILLGATE_TCP_PORT: tcpPort,
  });
  await waitFor(() =>
    ['http', 'tcp'].every((name) => balancer.log.includes(`${name}/${'ab'[index]} is UP`)),
  );
}

async function sell(till, wallet, allowedLagMs) {
  const { code, payment } = await till.create();
  expect(code).toBe('1000');
  await wallet.approve(payment).expect(200);
  let polled = await till.lookUp(payment);
  if (polled.code === '1000' && allowedLagMs > 0) {
    polled = await sleep(allowedLagMs).then(() => till.lookUp(payment));
  }
  expect(polled.code).toBe('0000');
  expect((await till.confirm(payment)).payment.stage).toBe('CONFIRMED');
}

/** Fails if any sale does. A TCP terminal may be disconnected, and then connects again. */
async function whileSelling(work, allowedLagMs = 0) {
  const wallet = shop.wallet.via(balancer);
  const overHttp = () => sell(new HttpTill(balancer, shop.terminal), wallet, allowedLagMs);
  let terminal;
  async function overTcp() {
    try {
      terminal ??= await TcpTerminal.signedOn(balancer, shop.terminal);
      await sell(terminal, wallet, allowedLagMs);
    } catch (error) {
      if (error.message !== 'The connection closed') throw error;
      terminal = undefined;
    }
  }
  let working = true;
  const selling = [overHttp, overHttp, overHttp, overTcp].map(async (sale) => {
    while (working) await sale();
    await sale();
  });
  await Promise.all([...selling, work().finally(() => (working = false))]);
}

const cacheHits = (node) => node.metric('tillgate_polls_total', { source: 'cache' });

async function awaitCacheHitsOnBothNodes() {
  for (const node of nodes) {
    const before = await cacheHits(node);
    await waitFor(async () => (await cacheHits(node)) > before + 5, { timeoutMs: 40_000 });
  }
}

beforeAll(async () => {
  databaseUrl = await support.createDatabase();
  const pooler = await kept(servers.startPgBouncer(databaseUrl, { poolSize: 50 }));
  const poolerConfiguration = fs.readFileSync(path.join(pooler.folder, 'pgbouncer.ini'), 'utf8');
  for (const setting of blockWith('[pgbouncer]').match(/(connect_query|ignore_|pool_mode).*/g)) {
    expect(poolerConfiguration).toContain(setting);
  }

  master = await kept(servers.startRedis());
  replica = await kept(servers.startReplica(master));
  const client = new Redis(master.url);
  await waitFor(async () => (await client.info('replication')).includes('state=online'));
  client.disconnect();
  const sentinel = await kept(servers.startSentinel(master, { downAfterMs: 2000 }));

  const env = {
    ...sentinel.env,
    TILLGATE_DRAIN_SECONDS: '2',
    TILLGATE_TRUSTED_PROXIES: '127.0.0.1/32',
  };
  cluster = await support.startCluster({ nodes: 2, redis: false, databaseUrl: pooler.url, env });
  nodes.push(...cluster.nodes);
  shop = await cluster.enrol({ terminal: { networks: ['127.0.0.2/32'] } });
  balancer = await startBalancer();
});

test('both nodes sell through HAProxy and PgBouncer', () =>
  whileSelling(awaitCacheHitsOnBothNodes));

test("a terminal is known by its own address, and a refusal by the balancer's id", async () => {
  const till = new HttpTill(balancer, shop.terminal);
  const payment = await till.newPayment();
  const codeFrom = async (localAddress) =>
    (await (await TcpTerminal.connect(balancer, shop.terminal, { localAddress })).lookUp(payment))
      .code;
  expect([await codeFrom('127.0.0.2'), await codeFrom('127.0.0.3')]).toEqual(['1000', '4010']);

  const requestId = (await till.lookUp(support.UNKNOWN_PAYMENT)).headers['x-request-id'];
  expect(requestId).toHaveLength(36);
  await waitFor(() => nodes.some(({ stdout }) => stdout.includes(requestId)));
});

test('a rolling upgrade', () =>
  whileSelling(async () => {
    await query(
      databaseUrl,
      `ALTER TABLE payments ADD COLUMN later text;
       INSERT INTO knex_migrations (name, batch) VALUES ('999_later.sql', 2)`,
    );
    for (const index of [0, 1]) {
      expect(await nodes[index].stop()).toBe(0);
      await startAgain(index);
    }
  }));

test('a node is killed', () =>
  whileSelling(async () => {
    await awaitCacheHitsOnBothNodes();
    balancer.log = '';
    await nodes[0].stop('SIGKILL');
    await waitFor(() => balancer.log.match(/is DOWN/g)?.length === 2);
    await startAgain(0);
  }));

// The nodes find the new master at different moments, and meanwhile only promise 3 holds.
const LAG_IN_A_FAULT_MS = 1000;

test('the Redis master is killed', () =>
  whileSelling(async () => {
    await master.kill();
    await awaitCacheHitsOnBothNodes();
  }, LAG_IN_A_FAULT_MS));

test('a backup is restored to a new server, beside the old Redis', async () => {
  const postgres = await kept(servers.startPostgres());
  const [dump, restore] = blockWith('pg_dump').split('\n');
  const env = {
    PATH: `${path.dirname(locate('initdb'))}${path.delimiter}${process.env.PATH}`,
    DATABASE_URL: databaseUrl,
    NEW_DATABASE_URL: postgres.url,
  };
  const shell = (command) => run('sh', ['-c', command], { env, cwd: folder });
  const till = new HttpTill(balancer, shop.terminal);
  const payment = await till.newPayment();
  await whileSelling(() => shell(dump));
  await shop.wallet.via(balancer).approve(payment).expect(200);
  await shell(restore);

  await Promise.all(nodes.map((node) => node.stop()));
  const promoted = new Redis(replica.url);
  expect(await promoted.get(`polling:${payment.posId}:${payment.transactionNo}`)).toContain(
    'APPROVED',
  );
  promoted.disconnect();
  cluster.databaseUrl = postgres.url;
  for (const index of [0, 1]) await startAgain(index);
  expect((await till.lookUp(payment)).payment.status).toBe('PENDING');
  await whileSelling(awaitCacheHitsOnBothNodes);
  for (const node of nodes) expect(await node.metric('tillgate_stale_answers_total')).toBe(0);
});

test("the image's health check passes with and without TLS", async () => {
  const dockerfile = fs.readFileSync(path.join(ROOT, 'Dockerfile'), 'utf8').replaceAll('\\\n', '');
  const [, ...args] = JSON.parse(/^HEALTHCHECK .* CMD (.*)/m.exec(dockerfile)[1]);
  const check = ({ httpPort }) =>
    run(process.execPath, args, { env: { TILLGATE_HTTP_PORT: httpPort } });
  const secure = await cluster.addNode({
    TILLGATE_TLS_CERT: inFolder('tls.pem'),
    TILLGATE_TLS_KEY: inFolder('tls.pem.key'),
  });
  await Promise.all([check(nodes[0]), check(secure)]);
  await secure.stop();
  await expect(check(secure)).rejects.toMatchObject({ code: 1 });
});

const { once } = require('node:events');
const net = require('node:net');
const { version } = require('../../package.json');
const { freePort } = require('../../scripts/servers');
const {
  HttpTill,
  TcpTerminal,
  createDatabase,
  onCleanUp,
  query,
  runTillgate,
  startCluster,
  startTillgate,
  temporaryFolder,
} = require('../support');

const PASSWORD = 'hunter2-in-a-url';

let valid;
beforeAll(async () => {
  valid = { DATABASE_URL: await createDatabase(), TILLGATE_ADMIN_KEY: 'k'.repeat(32) };
});

const serve = (env) => runTillgate(['serve'], { ...valid, ...env });

function expectOneLine({ status, stdout, stderr }, ...causes) {
  expect(stderr).toMatch(/^.+\n$/);
  for (const cause of causes) expect(stderr).toMatch(cause);
  expect(stdout + stderr).not.toContain(PASSWORD);
  expect(status).toBe(2);
}

test('--version prints the version', async () => {
  expect(await runTillgate(['--version'])).toMatchObject({ status: 0, stdout: `${version}\n` });
});

test('--help lists the commands', async () => {
  const { status, stdout } = await runTillgate(['--help']);
  expect(status).toBe(0);
  for (const command of ['sandbox', 'migrate', 'serve']) expect(stdout).toContain(command);
});

test('an unknown command is named', async () => {
  const { status, stderr } = await runTillgate(['fly']);
  expect(stderr).toContain('fly');
  expect(status).toBe(2);
});

describe('a start that cannot work ends with one line and status 2', () => {
  test('everything that is missing is named', async () => {
    expectOneLine(await runTillgate(['serve']), 'DATABASE_URL', 'TILLGATE_ADMIN_KEY');
    expectOneLine(await runTillgate(['migrate']), 'DATABASE_URL');
  });

  test.each([
    ['DATABASE_URL', `mysql://root:${PASSWORD}@127.0.0.1:1/shop`],
    ['REDIS_URL', `http://:${PASSWORD}@127.0.0.1:1`],
    ['TILLGATE_ADMIN_KEY', PASSWORD],
    ['TILLGATE_ADMIN_KEY', `${'k'.repeat(32)},${PASSWORD}`],
    ['TILLGATE_HTTP_PORT', '65536'],
    ['TILLGATE_TCP_PORT', 'seven'],
    ['TILLGATE_PAYMENT_TTL_SECONDS', '0'],
    ['TILLGATE_PAYMENT_TTL_SECONDS', '3601'],
    ['TILLGATE_RATE_LIMIT', '-1'],
  ])('%s=%s', async (name, value) => {
    expectOneLine(await serve({ [name]: value }), name);
  });

  test.each(['TILLGATE_HTTP_PORT', 'TILLGATE_TCP_PORT', 'TILLGATE_ADMIN_PORT'])(
    '%s is in use',
    async (name) => {
      const occupant = net.createServer().listen(0, '127.0.0.1');
      onCleanUp(() => occupant.close());
      await once(occupant, 'listening');
      const port = String(occupant.address().port);
      expectOneLine(await serve({ [name]: port }), port, /in use/);
    },
  );

  test.each(['serve', 'migrate'])('%s cannot reach the database', async (command) => {
    const DATABASE_URL = `postgres://tillgate:${PASSWORD}@127.0.0.1:${await freePort()}/ledger`;
    expectOneLine(await runTillgate([command], { ...valid, DATABASE_URL }), /database/i);
  });

  test('the database is not migrated', async () => {
    const DATABASE_URL = await createDatabase({ migrated: false });
    expectOneLine(await serve({ DATABASE_URL }), 'tillgate migrate');
  });

  test.each([
    ['serve', 'sandbox', /live/],
    ['sandbox', 'serve', /sandbox/],
  ])('a database first used by %s is given to %s', async (first, second, mark) => {
    const DATABASE_URL = await createDatabase();
    const env = { ...valid, DATABASE_URL, TILLGATE_DATA_DIR: temporaryFolder() };
    await (await startTillgate(first, env)).stop();
    expectOneLine(await runTillgate([second], env), mark);
  });
});

test('migrate is safe from several nodes at once, and again afterwards', async () => {
  const databaseUrl = await createDatabase({ migrated: false });
  const migrate = () => runTillgate(['migrate'], { DATABASE_URL: databaseUrl });
  const runs = [...(await Promise.all([1, 2, 3, 4].map(migrate))), await migrate()];
  expect(runs).toMatchObject(Array(5).fill({ status: 0, stderr: '' }));
  const applied = (url) => query(url, 'SELECT name FROM knex_migrations ORDER BY name');
  expect(await applied(databaseUrl)).toEqual(await applied(valid.DATABASE_URL));
});

test.each(['SIGTERM', 'SIGINT'])(
  '%s stops a node cleanly with a terminal online',
  async (signal) => {
    const cluster = await startCluster();
    const { node } = cluster;
    const { terminal } = await cluster.enrol();
    const tcp = await TcpTerminal.signedOn(node, terminal);
    await tcp.lookUp(await new HttpTill(node, terminal).newPayment());

    expect(await node.stop(signal)).toBe(0);
    await tcp.closed;
    expect(node.stderr).toBe('');
    for (const line of node.stdout.trimEnd().split('\n')) {
      expect(JSON.parse(line)).toMatchObject({
        level: expect.stringMatching(/^(info|warn)$/),
        message: expect.any(String),
      });
    }
  },
);

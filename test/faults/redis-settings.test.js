// Passwords, TLS and ACLs; and servers that cannot serve us, which one log line must name.
const { once } = require('node:events');
const net = require('node:net');
const { freePort, startRedis, startSentinel } = require('../../scripts/servers');
const { newCertificate, onCleanUp, waitFor } = require('../support');
const { clientOf, inScene, kept, keyOf, redisComplaints } = require('./scene');

const PASSWORD = 'p@ss:w/rd#1';
const withPassword = (url, password) => url.replace('//', `//:${encodeURIComponent(password)}@`);
let certificate, tlsSettings;

beforeAll(() => {
  const { certFile, keyFile } = newCertificate();
  certificate = certFile;
  tlsSettings = [
    ['tls-cert-file', certificate],
    ['tls-key-file', keyFile],
    ['tls-ca-cert-file', certificate],
    ['tls-auth-clients', 'no'],
    ['tls-replication', 'yes'],
  ];
});

const redisWith = (...args) => kept(startRedis({ args }));

async function startTlsRedis() {
  const port = await freePort();
  const flags = tlsSettings.flatMap(([name, value]) => [`--${name}`, value]);
  await redisWith('--tls-port', port, '--requirepass', PASSWORD, ...flags);
  return { port, url: withPassword(`rediss://127.0.0.1:${port}`, PASSWORD) };
}

/** Debian has no old Redis, so this one gives its version and knows no other command. */
async function startOldRedis() {
  const info = '# Server\r\nredis_version:6.2.14\r\n';
  const server = net.createServer((socket) => {
    socket.on('error', () => {});
    socket.on('data', (request) =>
      socket.write(/info/i.test(request) ? `$${info.length}\r\n${info}\r\n` : '-ERR no\r\n'),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanUp(() => server.close());
  return { url: `redis://127.0.0.1:${server.address().port}` };
}

const USABLE = {
  'rediss:// with a password in the URL': async () => ({
    REDIS_URL: (await startTlsRedis()).url,
    NODE_EXTRA_CA_CERTS: certificate,
  }),

  async 'a user and password given beside the URL'() {
    const user = ['--user', 'till', 'on', `>${PASSWORD}`, '~*', '&*', '+@all'];
    const { url } = await redisWith('--requirepass', 'another', ...user);
    return { REDIS_URL: `${url}/3`, REDIS_USERNAME: 'till', REDIS_PASSWORD: PASSWORD };
  },

  async 'Sentinel over TLS, with both passwords, and one Sentinel down'() {
    const [port, deadPort] = [await freePort(), await freePort()];
    const lines = [
      ...[...tlsSettings, ['tls-port', port]].map((setting) => setting.join(' ')),
      `sentinel auth-pass tillgate "${PASSWORD}"`,
      'requirepass watchword',
    ];
    const sentinel = await kept(startSentinel(await startTlsRedis(), { lines }));
    return {
      ...sentinel.env,
      REDIS_SENTINELS: `127.0.0.1:${deadPort}, 127.0.0.1:${port}`,
      REDIS_TLS: 'true',
      REDIS_PASSWORD: PASSWORD,
      REDIS_SENTINEL_PASSWORD: 'watchword',
      NODE_EXTRA_CA_CERTS: certificate,
    };
  },
};

test.concurrent.each(Object.keys(USABLE))('the cache works through %s', async (name) =>
  inScene({ redis: false, env: await USABLE[name]() }, async (scene) => {
    expect((await scene.fromCache(await scene.sell())).stage).toBe('CONFIRMED');
    expect(scene.node.stdout + scene.node.stderr).not.toMatch(/p(@|%40)ss|watchword/);
  }),
);

const urlOf = async (starting) => ({ REDIS_URL: (await starting).url });
const sentinel = async () => kept(startSentinel(await redisWith()));
const guarded = () => redisWith('--requirepass', 'another');
const NO_SCRIPTS = ['--user', 'default', 'on', 'nopass', '~*', '&*', '+@all', '-@scripting'];

test.concurrent.each([
  ['is too old', /version 6\.2\.14 is too old/, () => urlOf(startOldRedis())],
  [
    'runs in cluster mode',
    /cluster mode/,
    async () => urlOf(redisWith('--cluster-enabled', 'yes', '--cluster-port', await freePort())),
  ],
  ['forbids scripts', /forbids scripts/, () => urlOf(redisWith(...NO_SCRIPTS))],
  ['is a Sentinel', /use REDIS_SENTINELS/, () => urlOf(sentinel())],
  ['wants a password', /NOAUTH/, () => urlOf(guarded())],
  [
    'has another password',
    /WRONGPASS/,
    async () => ({ REDIS_URL: withPassword((await guarded()).url, PASSWORD) }),
  ],
  ['has an unknown certificate', /self.signed/, () => urlOf(startTlsRedis())],
  [
    'lacks the database',
    /DB index is out of range/,
    async () => ({ REDIS_URL: `${(await redisWith()).url}/99` }),
  ],
  [
    'the Sentinels do not know',
    /no master named "other"/,
    async () => ({ ...(await sentinel()).env, REDIS_MASTER_NAME: 'other' }),
  ],
])('a Redis that %s is named in one line, and the ledger answers', async (_, cause, prepare) =>
  inScene({ redis: false, env: await prepare() }, async (scene) => {
    const { node } = scene;
    expect((await scene.till.lookUp(await scene.sell())).code).toBe('0000');
    await waitFor(async () => (await node.metric('tillgate_cache_failures_total')) >= 5);
    // A starved node may also have found Redis slow.
    const named = redisComplaints(node).filter((text) => !/no answer in|not answered/.test(text));
    expect(named).toEqual([expect.stringMatching(cause)]);
    expect(await node.metric('tillgate_polls_total', { source: 'cache' })).toBe(0);
    expect(node.stderr).toBe('');
    expect(node.stdout).not.toMatch(/p(@|%40)ss/);
  }),
);

test.concurrent(
  'no SCAN, KEYS or separate EXPIRE is needed, and a lost hint fails nothing',
  async () => {
    // The commands that docs/promises.md lists, but for PUBLISH.
    const allowed = ['eval', 'evalsha', 'mget', 'set', 'del', 'subscribe', 'ping', 'info'];
    const rules = ['~*', '&*', ...allowed.map((command) => `+${command}`)];
    const server = await redisWith('--user', 'till', 'on', '>secret', ...rules);
    const env = { REDIS_URL: server.url, REDIS_USERNAME: 'till', REDIS_PASSWORD: 'secret' };
    await inScene({ redis: false, env }, async (scene) => {
      const redis = clientOf(server);
      const refused = async () => (await redis.acl('LOG')).map((e) => e[e.indexOf('object') + 1]);
      // Under this ACL the commit's own write must get as far as its hint.
      const payment = await waitFor(async () => {
        const sold = await scene.sell();
        return (await refused()).length > 0 && sold;
      });
      await scene.wallet.report('reversed', payment, { approvalNo: '30018842' }).expect(200);
      await waitFor(async () => expect((await scene.fromCache(payment)).status).toBe('REVERSED'));
      expect(await redis.pttl(keyOf(payment))).toBeGreaterThan(0);
      expect(new Set(await refused())).toEqual(new Set(['publish']));
    });
  },
);

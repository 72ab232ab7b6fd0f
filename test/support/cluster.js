// Gateway nodes on a database and a Redis of their own.
const { randomBytes } = require('node:crypto');
const Redis = require('ioredis');
const { startRedis } = require('../../scripts/servers');
const { onCleanUp } = require('./cleanup');
const { createDatabase, query } = require('./database');
const { startTillgate } = require('./processes');
const { Wallet } = require('./wallet');

let lastId = 0;
/** An id that this test file has not used yet. */
const newId = (prefix) => `${prefix}-${++lastId}`;

class Cluster {
  nodes = [];
  adminKey = randomBytes(24).toString('hex');

  constructor({ databaseUrl, redisServer, env }) {
    Object.assign(this, { databaseUrl, redisServer, env });
    if (!redisServer) return;
    // Fault tests kill the server under this client, which then reconnects.
    this.redis = new Redis(redisServer.url).on('error', () => {});
    onCleanUp(() => this.redis.disconnect());
  }

  get node() {
    return this.nodes[0];
  }

  /** Starts one more node. A variable set to `undefined` is left out. */
  async addNode(env = {}) {
    const node = await startTillgate('serve', {
      DATABASE_URL: this.databaseUrl,
      REDIS_URL: this.redisServer?.url,
      TILLGATE_ADMIN_KEY: this.adminKey,
      TILLGATE_RATE_LIMIT: '100000',
      TILLGATE_DRAIN_SECONDS: '0',
      ...this.env,
      ...env,
    });
    this.nodes.push(node);
    return node;
  }

  /** Resolves to the rows. */
  sql(text, values) {
    return query(this.databaseUrl, text, values);
  }

  /** A supertest request under /admin/v1. */
  admin(method, path, body, node = this.node) {
    const request = node.adminHttp[method](`/admin/v1${path}`);
    return request.auth(this.adminKey, { type: 'bearer' }).send(body);
  }

  /** Resolves to the channel's wallet. */
  async addChannel(fields = {}) {
    const channel = {
      channelId: newId('bank'),
      name: 'A bank',
      notifyUrl: 'http://127.0.0.1:1/orders',
      ...fields,
    };
    const { body } = await this.admin('post', '/channels', channel).expect(201);
    return new Wallet(this.node, { channelId: channel.channelId, secret: body.secret });
  }

  async addMerchant(fields = {}) {
    const merchant = { merchantId: newId('shop'), name: 'A shop', channels: [], ...fields };
    const { body } = await this.admin('post', '/merchants', merchant).expect(201);
    return { ...merchant, key: body.key };
  }

  async addTerminal({ merchantId }, fields = {}) {
    const terminal = { posId: newId('POS'), ...fields };
    const path = `/merchants/${merchantId}/terminals`;
    const { body } = await this.admin('post', path, terminal).expect(201);
    return { ...terminal, key: body.key };
  }

  /** A new channel, a merchant that lists it, and a terminal; each may be given fields. */
  async enrol(fields = {}) {
    const wallet = await this.addChannel(fields.channel);
    const merchant = await this.addMerchant({ channels: [wallet.channelId], ...fields.merchant });
    const terminal = await this.addTerminal(merchant, fields.terminal);
    return { wallet, merchant, terminal };
  }
}

/**
 * `redis` is false for none, or options for `startRedis`. `databaseUrl` names a migrated database
 * to use instead of a new one. The rate limit is out of the way unless `env` sets it.
 */
async function startCluster({ nodes = 1, redis = {}, env = {}, databaseUrl } = {}) {
  const redisServer = redis ? await startRedis(redis) : undefined;
  onCleanUp(() => redisServer?.stop());
  databaseUrl ??= await createDatabase();
  const cluster = new Cluster({ databaseUrl, redisServer, env });
  await Promise.all(Array.from({ length: nodes }, () => cluster.addNode()));
  return cluster;
}

module.exports = { newId, startCluster };

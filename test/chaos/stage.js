// Everything that the faults act on: the servers, the nodes, the fleet and the channels.
const { execFile } = require('node:child_process');
const { randomBytes } = require('node:crypto');
const { promisify } = require('node:util');
const Redis = require('ioredis');
const { AdminClient } = require('../../dist/load/admin-client');
const { Fleet } = require('../../dist/load/fleet');
const { startProxy } = require('../../scripts/proxy');
const { startPostgres, startRedis, startSentinel } = require('../../scripts/servers');
const { createDatabase, query } = require('../support/database');
const { waitFor } = require('../support/wait-for');
const { Channel } = require('./channel');
const { GatewayNode } = require('./nodes');
const { Witness } = require('./witness');

const PAYMENT_TTL_SECONDS = 6;
const SPARE_TERMINALS = 8;
const PATIENCE = { timeoutMs: 60_000 };

class Stage {
  /** The latest first. */
  #teardown = [];
  #adminKey = randomBytes(24).toString('hex');
  nodes = [];

  constructor(settings, recorder) {
    this.settings = settings;
    this.recorder = recorder;
    this.fleet = new Fleet([], [], (exchange) => recorder.exchange(exchange));
  }

  /** The last node reaches both stores through proxies. The first is never stopped. */
  get proxiedNode() {
    return this.nodes.at(-1);
  }

  async open() {
    await this.#startLedger();
    await this.#startCache();
    await this.#startNodes();
    await this.#enrol();
  }

  onClose(step) {
    this.#teardown.unshift(step);
  }

  async close() {
    for (const step of this.#teardown.splice(0)) await step();
  }

  sql(text, values) {
    return query(this.databaseUrl, text, values);
  }

  replicaCaughtUp() {
    const isUp = async () => /master_link_status:up/.test(await this.replica.redis.info());
    return waitFor(isUp, PATIENCE);
  }

  async #own(starting) {
    const server = await starting;
    this.onClose(() => server.stop());
    return server;
  }

  #withClient(server) {
    const redis = new Redis(server.url, { maxRetriesPerRequest: null, retryStrategy: () => 50 });
    this.onClose(() => redis.disconnect());
    return { server, redis: redis.on('error', () => {}) };
  }

  async #startLedger() {
    // Only processes are killed here, and what they have written survives that without fsync.
    this.postgres = await this.#own(startPostgres({ settings: { fsync: 'off' } }));
    const database = { name: 'chaos', migrated: false, serverUrl: this.postgres.url };
    this.databaseUrl = await createDatabase(database);
    await promisify(execFile)(process.execPath, [this.settings.main, 'migrate'], {
      env: { DATABASE_URL: this.databaseUrl },
    });
    this.ledgerProxy = await this.#own(startProxy(this.databaseUrl));
    this.witness = new Witness(this.databaseUrl, this.recorder);
    this.witness.start();
    this.onClose(() => this.witness.stop().catch(() => {}));
  }

  async #startCache() {
    // Neither is a replica by its command line, since they change places.
    this.master = this.#withClient(await this.#own(startRedis()));
    this.replica = this.#withClient(await this.#own(startRedis()));
    await this.replica.redis.replicaof('127.0.0.1', this.master.server.port);
    await this.replicaCaughtUp();
    // The schedule, not Sentinel's own timer, says when to fail over.
    const sentinel = startSentinel(this.master.server, { downAfterMs: 600_000 });
    this.sentinel = this.#withClient(await this.#own(sentinel));
    this.redisProxy = await this.#own(startProxy(this.master.server.url));
  }

  async #startNodes() {
    const { main, folder, nodeCount } = this.settings;
    const common = {
      TILLGATE_ADMIN_KEY: this.#adminKey,
      TILLGATE_HTTP_PORT: '0',
      TILLGATE_TCP_PORT: '0',
      TILLGATE_ADMIN_PORT: '0',
      TILLGATE_RATE_LIMIT: '100000',
      TILLGATE_DRAIN_SECONDS: '0',
      TILLGATE_PAYMENT_TTL_SECONDS: String(PAYMENT_TTL_SECONDS),
    };
    const direct = { DATABASE_URL: this.databaseUrl, ...this.sentinel.server.env };
    const proxied = { DATABASE_URL: this.ledgerProxy.url, REDIS_URL: this.redisProxy.url };
    const onChange = () => {
      const links = this.nodes.flatMap((node) => node.links);
      // At the end, requests that are still to come fail on the last node's closed links.
      if (links.length > 0) this.fleet.links = links;
    };
    for (let number = 1; number <= nodeCount; number++) {
      const env = { ...common, ...(number === nodeCount ? proxied : direct) };
      const node = new GatewayNode(`node-${number}`, { main, env, folder, onChange });
      this.nodes.push(node);
      this.onClose(() => node.stop('SIGKILL'));
    }
    await Promise.all(this.nodes.map((node) => node.start()));
  }

  async #enrol() {
    const { adminUrl } = this.nodes[0];
    const admin = new AdminClient(new URL(adminUrl), this.#adminKey);
    this.channels = [new Channel('bank-a', this), new Channel('bank-b', this)];
    for (const channel of this.channels) {
      this.onClose(() => channel.close());
      channel.secret = await admin.addChannel(channel.channelId, await channel.listen());
    }
    const merchantId = await admin.addMerchant(this.channels.map(({ channelId }) => channelId));
    const count = this.settings.terminals + SPARE_TERMINALS;
    this.fleet.terminals.push(...(await admin.addTerminals(merchantId, count)));
    this.sellers = this.fleet.terminals.slice(SPARE_TERMINALS);
    /** For the payments that faults make for themselves. */
    this.spares = this.fleet.terminals.slice(0, SPARE_TERMINALS);
  }
}

module.exports = { PATIENCE, PAYMENT_TTL_SECONDS, Stage };

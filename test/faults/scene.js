// What the fault tests share: a shop on a cluster of its own, and a witness of its polls.
const { setTimeout: sleep } = require('node:timers/promises');
const Redis = require('ioredis');
const { startProxy } = require('../../scripts/proxy');
const { HttpTill, TcpTerminal, onCleanUp, startCluster, waitFor } = require('../support');

// Up to five scenes run at once, and each starts processes of its own.
jest.setTimeout(120_000);

const PROMISED_MS = 1000;
const POLL_GAP_MS = 40;
/** The whole message, as a BEGIN names READ COMMITTED. */
const COMMIT = /COMMIT\0/;
const POLL_READ = /AS overdue\s+FROM payments WHERE transaction_no = ANY/;

const keyOf = ({ posId, transactionNo }) => `polling:${posId}:${transactionNo}`;

/** Stops `server` when the test file ends. */
async function kept(starting) {
  const server = await starting;
  onCleanUp(() => server.stop());
  return server;
}

const proxyTo = (url) => kept(startProxy(url));

function clientOf({ url }, options) {
  const client = new Redis(url, options).on('error', () => {});
  onCleanUp(() => client.disconnect());
  return client;
}

/** Polls one payment without pause, and judges the answers by the one-second promise. */
class Witness {
  #answers;
  #polling;
  #watching = true;
  #approvedAtMs = Infinity;

  constructor(tills, payment) {
    this.#answers = tills.map(() => []);
    const poll = async (till, index) => {
      for (; this.#watching; await sleep(POLL_GAP_MS)) {
        const sentAtMs = performance.now();
        const { code } = await till.lookUp(payment).catch((error) => ({ code: error.message }));
        this.#answers[index].push({ sentAtMs, code });
      }
    };
    this.#polling = Promise.all(tills.map(poll));
  }

  /** Call it once the approval is known to be committed. Resolves when the second is over. */
  approved() {
    this.#approvedAtMs = performance.now();
    return this.answeredAfter(PROMISED_MS);
  }

  /** Resolves once every till has the answer to a poll sent at least this long from now. */
  answeredAfter(delayMs) {
    const fromMs = performance.now() + delayMs;
    return waitFor(() => this.#answers.every((answers) => answers.at(-1)?.sentAtMs > fromMs));
  }

  async stop() {
    this.#watching = false;
    await this.#polling;
  }

  /** `alsoAllowed` are codes that the fault excuses. */
  async expectPromiseKept(alsoAllowed = []) {
    await this.answeredAfter(0);
    await this.stop();
    const wrong = this.#answers.flat().filter(({ sentAtMs, code }) => {
      const mayBePending = sentAtMs <= this.#approvedAtMs + PROMISED_MS;
      return !['0000', ...(mayBePending ? ['1000'] : []), ...alsoAllowed].includes(code);
    });
    expect(wrong).toEqual([]);
  }
}

class Scene {
  #witnesses = [];

  constructor(cluster, { terminal, wallet, merchant }) {
    Object.assign(this, { cluster, terminal, wallet, merchant, node: cluster.node });
    this.till = this.tillOn(cluster.node);
  }

  tillOn(node) {
    return new HttpTill(node, this.terminal);
  }

  /** Polls until the node answers from its cache, and resolves to that answer's payment. */
  fromCache(payment, node = this.node) {
    const hits = () => node.metric('tillgate_polls_total', { protocol: 'http', source: 'cache' });
    return waitFor(async () => {
      const before = await hits();
      const answer = await this.tillOn(node).lookUp(payment);
      return answer.status === 200 && (await hits()) > before && answer.payment;
    });
  }

  async cachedPayment() {
    return this.fromCache(await this.till.newPayment());
  }

  /** Over both protocols on each node. */
  async watch(payment, nodes = this.cluster.nodes) {
    const terminals = await Promise.all(nodes.map((n) => TcpTerminal.signedOn(n, this.terminal)));
    const witness = new Witness([...nodes.map((node) => this.tillOn(node)), ...terminals], payment);
    this.#witnesses.push(witness);
    return witness;
  }

  /** A whole sale, none of whose requests may fail. */
  async sell(node = this.node) {
    const till = this.tillOn(node);
    const payment = await till.newPayment();
    expect((await till.lookUp(payment)).code).toBe('1000');
    await this.wallet.via(node).approve(payment).expect(200);
    expect((await till.confirm(payment)).payment.stage).toBe('CONFIRMED');
    return payment;
  }

  async history(payment, node = this.node) {
    const path = `/payments/${payment.transactionNo}`;
    return (await this.cluster.admin('get', path, undefined, node).expect(200)).body;
  }

  async close() {
    await Promise.all(this.cluster.nodes.map((node) => node.stop('SIGKILL')));
    await Promise.all(this.#witnesses.map((witness) => witness.stop()));
  }
}

/** `options` are those of `startCluster`. The nodes end with `play`, to leave the machine to others. */
async function inScene(options, play) {
  const cluster = await startCluster(options);
  const scene = new Scene(cluster, await cluster.enrol());
  await play(scene).finally(() => scene.close());
}

const approvalInSql = ({ transactionNo }) =>
  `UPDATE payments SET status = 'APPROVED' WHERE transaction_no = '${transactionNo}'`;

/** The causes that a node has given for doing without Redis. */
const redisComplaints = (node) =>
  node.logs.filter(({ message }) => message.startsWith('Redis cannot')).map(({ cause }) => cause);

module.exports = {
  COMMIT,
  POLL_READ,
  approvalInSql,
  clientOf,
  inScene,
  kept,
  keyOf,
  proxyTo,
  redisComplaints,
};

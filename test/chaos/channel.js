// A wallet's provider: it reports events until they are heard, and carries out the gateway's orders.
const { randomUUID } = require('node:crypto');
const { once } = require('node:events');
const http = require('node:http');
const { json } = require('node:stream/consumers');
const { setTimeout: sleep } = require('node:timers/promises');
const { Webhook } = require('standardwebhooks');
const { isWorthRepeating } = require('../../dist/load/link');
const { Random } = require('./random');
const { wallMs } = require('./recorder');

class Channel {
  /** Results of orders that it has yet to report. */
  backlog = 0;
  /** While set, orders are left unanswered. */
  silent = false;
  #stage;
  #random;
  #results = new Map();
  #server = http.createServer((request, response) => void this.#takeOrder(request, response));

  constructor(channelId, stage) {
    this.channelId = channelId;
    this.#stage = stage;
    this.#random = new Random(stage.settings.seed, channelId);
  }

  /** Resolves to its `notifyUrl`. */
  async listen() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${this.#server.address().port}/orders`;
  }

  close() {
    this.#server.close().closeAllConnections();
  }

  /** Closes the connections of the orders that were left unanswered. */
  speakAgain() {
    this.silent = false;
    this.#server.closeAllConnections();
  }

  /** Tries `node` first, if one is given, and then any. */
  async report(event, node) {
    for (let link = node?.http; this.#server.listening; link = undefined) {
      link ??= this.#random.pick(this.#stage.nodes.filter(({ http }) => http))?.http;
      if (link && !isWorthRepeating(await this.#post(event, link))) return;
      await sleep(250);
    }
  }

  async #post(event, link) {
    const { channelId } = this;
    const [id, at, body] = [randomUUID(), new Date(), JSON.stringify(event)];
    const headers = {
      'webhook-id': id,
      'webhook-timestamp': Math.floor(at / 1000),
      'webhook-signature': new Webhook(this.secret).sign(id, at, body),
    };
    const sentAtMs = performance.now();
    const answer = await link.post(`/v1/channels/${channelId}/events`, headers, body);
    const request = { operation: 'report', channelId, ...event };
    const answeredAtMs = performance.now();
    this.#stage.recorder.exchange({ request, answer, link, sentAtMs, answeredAtMs });
    return answer;
  }

  async #takeOrder(request, response) {
    const order = await json(request).catch(() => undefined);
    if (!order) return;
    const id = request.headers['webhook-id'];
    this.#stage.recorder.note('order', { id, channelId: this.channelId, atMs: wallMs(), ...order });
    if (this.silent) return;

    const isNew = !this.#results.has(id);
    if (isNew) this.#results.set(id, this.#resultOf(order));
    if (isNew && this.#random.chance(15)) return void response.writeHead(500).end();
    response.end();
    this.backlog++;
    await sleep(this.#random.below(400));
    await this.report(this.#results.get(id));
    this.backlog--;
  }

  #resultOf({ transactionNo, approvalNo, refundNo }) {
    if (!refundNo) return { type: 'reversed', transactionNo, approvalNo };
    const type = this.#random.chance(75) ? 'refunded' : 'refund_failed';
    return { type, transactionNo, refundNo };
  }
}

module.exports = { Channel };

const { randomUUID } = require('node:crypto');
const { Webhook } = require('standardwebhooks');

/** A channel that reports to one node. Its methods return supertest requests. */
class Wallet {
  constructor(node, { channelId, secret }) {
    Object.assign(this, { node, channelId, secret });
  }

  /** The same channel, reporting to another node. */
  via(node) {
    return new Wallet(node, this);
  }

  /** `event` is an object or a raw body. The options make a signature old, wrong or misplaced. */
  send(event, { at = new Date(), secret = this.secret, signedBody } = {}) {
    const id = `msg_${randomUUID()}`;
    const body = typeof event === 'string' ? event : JSON.stringify(event);
    return this.node.http
      .post(`/v1/channels/${this.channelId}/events`)
      .type('json')
      .set('webhook-id', id)
      .set('webhook-timestamp', String(Math.floor(at.getTime() / 1000)))
      .set('webhook-signature', new Webhook(secret).sign(id, at, signedBody ?? body))
      .send(body);
  }

  report(type, { transactionNo }, fields = {}) {
    return this.send({ type, transactionNo, ...fields });
  }

  approve(payment, fields = {}) {
    const approval = { approvalNo: '30018842', amount: payment.amount, ...fields };
    return this.report('approved', payment, approval);
  }
}

module.exports = { Wallet };

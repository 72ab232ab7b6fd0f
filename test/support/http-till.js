const { newId } = require('./cluster');

/**
 * A POS that speaks HTTP. Like `TcpTerminal`, it resolves each operation to
 * `{ code, payment, qr }`, and adds `status`, `headers` and `body`.
 */
class HttpTill {
  constructor(node, { posId, key }) {
    Object.assign(this, { node, posId, key });
  }

  /** A supertest request under /v1/pos/{posId}. */
  request(method, path) {
    const request = this.node.http[method](`/v1/pos/${this.posId}${path}`);
    return this.key ? request.auth(this.key, { type: 'bearer' }) : request;
  }

  async ask(method, path, content) {
    const { status, headers, body } = await this.request(method, path).send(content);
    const { qr, ...payment } = status < 300 ? body : (body.payment ?? {});
    return {
      code: body.responseCode,
      payment: payment.transactionNo ? payment : undefined,
      qr,
      status,
      headers,
      body,
    };
  }

  create(order = {}) {
    return this.ask('post', '/payments', { orderNo: newId('A'), amount: 12000, ...order });
  }

  lookUp({ transactionNo }) {
    return this.ask('get', `/payments/${transactionNo}`);
  }

  lookUpOrder(orderNo) {
    return this.ask('get', `/orders/${orderNo}`);
  }

  confirm({ transactionNo }) {
    return this.ask('post', `/payments/${transactionNo}/final`);
  }

  cancel({ transactionNo }) {
    return this.ask('post', `/payments/${transactionNo}/cancel`);
  }

  cancelOrder(orderNo) {
    return this.ask('post', `/orders/${orderNo}/cancel`);
  }

  /** A success has `refund`, and the code that TCP gives it. */
  async refund({ transactionNo }, refund) {
    const answer = await this.ask('post', `/payments/${transactionNo}/refunds`, refund);
    return answer.status < 300 ? { ...answer, code: '0000', refund: answer.body } : answer;
  }

  wait({ transactionNo }, query) {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    return this.ask('get', `/payments/${transactionNo}?${new URLSearchParams(given)}`);
  }

  /** Creates a payment that a test needs, and resolves to it. */
  async newPayment(order) {
    const { status, body, payment } = await this.create(order);
    if (status !== 201) throw new Error(`Create answered ${status}: ${JSON.stringify(body)}`);
    return payment;
  }
}

module.exports = { HttpTill };

const { once } = require('node:events');
const net = require('node:net');
const { onCleanUp } = require('./cleanup');
const { newId } = require('./cluster');
const { decodeReply, encodeRequest } = require('./frames');

/**
 * A terminal on one TCP connection. Like `HttpTill`, it resolves each operation to
 * `{ code, payment, qr }`, and adds the echoed `type`, `seq` and `posId`.
 */
class TcpTerminal {
  #seq = 0;
  #unread = Buffer.alloc(0);
  #readers = [];

  /** Connects without signing on. `options` go to `net.connect`. */
  static async connect(node, terminal, options = {}) {
    const socket = net.connect({ host: '127.0.0.1', port: node.tcpPort, ...options });
    onCleanUp(() => socket.destroy());
    await once(socket.setNoDelay(), 'connect');
    return new TcpTerminal(socket, terminal);
  }

  static async signedOn(node, terminal) {
    const connection = await TcpTerminal.connect(node, terminal);
    const { code } = await connection.signOn();
    if (code !== '0000') throw new Error(`Sign-on answered ${code}`);
    return connection;
  }

  constructor(socket, { posId, key }) {
    Object.assign(this, { socket, posId, key });
    this.closed = new Promise((resolve) => socket.on('close', resolve));
    socket.on('data', (bytes) => {
      this.#unread = Buffer.concat([this.#unread, bytes]);
      this.#deliver();
    });
    // An error is followed by 'close', which fails whoever is reading.
    socket.on('error', () => {}).on('close', () => this.#deliver());
  }

  #deliver() {
    while (this.#readers.length > 0 && this.#unread.length >= 4) {
      const end = 4 + Number(this.#unread.toString('latin1', 0, 4));
      if (this.#unread.length < end) break;
      this.#readers.shift().resolve(this.#unread.subarray(0, end));
      this.#unread = this.#unread.subarray(end);
    }
    if (!this.socket.closed) return;
    for (const { reject } of this.#readers.splice(0)) reject(new Error('The connection closed'));
  }

  /** The bytes of the next frame, length included. */
  readFrame() {
    return new Promise((resolve, reject) => {
      this.#readers.push({ resolve, reject });
      this.#deliver();
    });
  }

  async readReply() {
    const { type, seq, posId, code, qr, ...payment } = decodeReply(await this.readFrame());
    return {
      code,
      payment: payment.transactionNo ? payment : undefined,
      qr: qr ?? undefined,
      refund: payment.state ? payment : undefined,
      type,
      seq,
      posId,
    };
  }

  /** A request's bytes, with the next sequence number. */
  frame(type, fields = {}) {
    return encodeRequest({ type, seq: ++this.#seq, posId: this.posId, ...fields });
  }

  ask(type, fields) {
    this.socket.write(this.frame(type, fields));
    return this.readReply();
  }

  signOn({ posId, key } = this) {
    return this.ask('SO', { posId, key });
  }

  create(order = {}) {
    return this.ask('PC', { orderNo: newId('A'), amount: 12000, ...order });
  }

  lookUp({ transactionNo }) {
    return this.ask('PL', { transactionNo });
  }

  lookUpOrder(orderNo) {
    return this.ask('PO', { orderNo });
  }

  confirm({ transactionNo }) {
    return this.ask('OK', { transactionNo });
  }

  cancel({ transactionNo }) {
    return this.ask('PX', { transactionNo });
  }

  cancelOrder(orderNo) {
    return this.ask('PX', { orderNo });
  }

  refund({ transactionNo }, refund) {
    return this.ask('RF', { transactionNo, ...refund });
  }

  /** Takes the next reply, so send nothing else while it is held. */
  wait({ transactionNo }, query) {
    return this.ask('PW', { transactionNo, ...query });
  }
}

module.exports = { TcpTerminal };

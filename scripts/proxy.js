// A TCP proxy on loopback that plays a faulty network between one client and one server.
const { once } = require('node:events');
const net = require('node:net');

class FaultyProxy {
  #links = new Set();
  #traps = new Set();
  #state = 'open';
  #listener;

  constructor(target) {
    this.target = target;
    this.#listener = net.createServer({ noDelay: true }, (client) =>
      this.#link(client, this.target),
    );
  }

  async listen(targetUrl) {
    await once(this.#listener.listen(0, '127.0.0.1'), 'listening');
    this.port = this.#listener.address().port;
    this.url = Object.assign(new URL(targetUrl), { port: this.port }).href;
    return this;
  }

  /** Closes every connection, and each new one, until `heal()`. */
  cut() {
    this.#state = 'cut';
    for (const link of this.#links) link.close();
  }

  /** Holds all bytes, with the sockets open, until `heal()` delivers them late. */
  hang() {
    this.#state = 'hung';
    for (const { client, server } of this.#links) [client, server].forEach((end) => end.pause());
  }

  heal() {
    this.#state = 'open';
    for (const { client, server } of this.#links) [client, server].forEach((end) => end.resume());
  }

  /**
   * Passes on the next request that matches, and never its reply or any later one on that
   * connection. Resolves, once the server has replied, to a function that closes the connection.
   */
  swallowReplyTo(pattern) {
    return new Promise((resolve) => {
      const spring = (link, request) => {
        link.onReply = () => resolve(link.close);
        link.server.write(request);
      };
      this.#traps.add({ pattern, spring });
    });
  }

  /** Holds the reply to the next request that matches. Resolves to a function that delivers it. */
  delayReplyTo(pattern) {
    return new Promise((resolve) => {
      const spring = (link, request) => {
        const held = [];
        link.onReply = (reply) => {
          held.push(reply);
          resolve(() => {
            link.onReply = undefined;
            link.client.write(Buffer.concat(held));
          });
        };
        link.server.write(request);
      };
      this.#traps.add({ pattern, spring });
    });
  }

  async stop() {
    this.cut();
    await once(this.#listener.close(), 'close');
  }

  #link(client, { port }) {
    if (this.#state === 'cut') return void client.destroy();
    const server = net.connect({ host: '127.0.0.1', port, noDelay: true });
    const close = () => {
      this.#links.delete(link);
      client.destroy();
      server.destroy();
    };
    const link = { client, server, close, onReply: undefined };
    this.#links.add(link);

    client.on('data', (request) => this.#forward(link, request));
    server.on('data', (reply) => (link.onReply ? link.onReply(reply) : client.write(reply)));
    for (const end of [client, server]) {
      end.on('error', close).on('close', close);
      if (this.#state === 'hung') end.pause();
    }
  }

  #forward(link, request) {
    for (const trap of this.#traps) {
      if (!trap.pattern.test(request.toString('latin1'))) continue;
      this.#traps.delete(trap);
      return trap.spring(link, request);
    }
    link.server.write(request);
  }
}

/** The proxy's `url` is `targetUrl`, which must be on 127.0.0.1, with the proxy's port. */
function startProxy(targetUrl) {
  return new FaultyProxy({ port: Number(new URL(targetUrl).port) }).listen(targetUrl);
}

module.exports = { startProxy };

// A bare connection that knows no profile. Bytes are latin1 text.
const { once } = require('node:events');
const net = require('node:net');
const { onCleanUp, waitFor } = require('../support');

class Wire {
  unread = '';

  static async to(port, options) {
    const socket = net.connect({ host: '127.0.0.1', port, noDelay: true, ...options });
    await once(socket, 'connect');
    return new Wire(socket);
  }

  constructor(socket) {
    this.socket = socket;
    this.closed = new Promise((resolve) => socket.on('close', resolve));
    socket.on('data', (bytes) => (this.unread += bytes.toString('latin1'))).on('error', () => {});
    onCleanUp(() => socket.destroy());
  }

  write(bytes) {
    this.socket.write(bytes, 'latin1');
  }

  /** Fewer, if the connection closes first. */
  async read(count) {
    await waitFor(() => this.unread.length >= count || this.socket.closed, { intervalMs: 2 });
    const bytes = this.unread.slice(0, count);
    this.unread = this.unread.slice(count);
    return bytes;
  }

  /** All that comes before the connection closes. */
  rest() {
    return this.read(Infinity);
  }
}

const xorOf = (bytes) =>
  String.fromCharCode([...bytes].reduce((xor, byte) => xor ^ byte.charCodeAt(0), 0));

module.exports = { Wire, xorOf };

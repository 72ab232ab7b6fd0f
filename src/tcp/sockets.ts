import { type OnReadOpts, Socket, type SocketConstructorOpts } from 'node:net';
import { TLSSocket } from 'node:tls';

/** Is given one character for each byte. */
type Receive = (bytes: string) => void;

const buffer = Buffer.alloc(64 * 1024);

/**
 * Returns the socket to use in place of one that has just been accepted. It reads into one shared
 * buffer, since allocating one for each read takes an eighth of a poll. Node offers that only when
 * a socket is made, so the handle moves to a new one, by the option that Node's own server uses.
 * The server then no longer counts the connection, or waits for it to close.
 */
export function readDirectly(accepted: Socket, receive: Receive): Socket {
  const owner = accepted as Socket & { _handle: unknown };
  const options: SocketConstructorOpts & { handle: unknown; onread: OnReadOpts } = {
    handle: owner._handle,
    allowHalfOpen: accepted.allowHalfOpen,
    onread: {
      buffer,
      callback(length) {
        receive(buffer.toString('latin1', 0, length));
        return true;
      },
    },
  };
  owner._handle = null;
  accepted.destroy();
  return new Socket(options);
}

/** For a socket that is encrypted, or has been read from. */
export function readAsStream(socket: Socket, receive: Receive): Socket {
  return socket.on('data', (bytes: Buffer) => {
    receive(bytes.toString('latin1'));
    // The stream would ask for more in a tick of its own, which costs more than decoding a poll.
    if (!socket.isPaused()) socket.read(0);
  });
}

export function hangUp(socket: Socket): void {
  // TLS that never began would hold a greeting, and so the end, for ever. A plain socket with
  // nothing left either way closes in one system call less.
  const canClose =
    socket instanceof TLSSocket
      ? !socket.getPeerFinished()
      : socket.readableEnded && socket.writableLength === 0;
  if (canClose) socket.destroy();
  else socket.end();
}

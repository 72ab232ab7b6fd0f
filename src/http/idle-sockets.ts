import type { Server } from 'node:http';
import type { Socket } from 'node:net';
import { Server as TlsServer } from 'node:tls';

/** Longer than a wait, and than a load balancer's usual 60 s, or it would reuse a closing socket. */
const IDLE_MS = 75_000;
const SWEEP_MS = 5000;

/**
 * Closes connections on which nothing has moved for a while. One sweep does for all of them, where
 * Node's keep-alive would set a timer for each request. Returns a function that closes those which
 * are between requests now.
 */
export function watchIdleSockets(server: Server): () => void {
  const sockets = new Map<Socket, { bytes: number; idleMs: number }>();
  const opened = server instanceof TlsServer ? 'secureConnection' : 'connection';
  server.on(opened, (socket: Socket) => {
    sockets.set(socket, { bytes: 0, idleMs: 0 });
    socket.once('close', () => sockets.delete(socket));
  });

  const sweep = setInterval(() => {
    for (const [socket, seen] of sockets) {
      const bytes = socket.bytesRead + socket.bytesWritten;
      seen.idleMs = bytes === seen.bytes ? seen.idleMs + SWEEP_MS : 0;
      seen.bytes = bytes;
      if (seen.idleMs > IDLE_MS) socket.destroy();
    }
  }, SWEEP_MS).unref();
  server.on('close', () => clearInterval(sweep));

  return () => {
    server.closeIdleConnections();
    // Node does not count a connection as idle before its first request.
    for (const socket of sockets.keys()) if (socket.bytesRead === 0) socket.destroy();
  };
}

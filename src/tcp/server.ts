import { createServer } from 'node:net';
import { Codec } from '../frames/codec';
import type { Profile } from '../frames/profile';
import type { Services } from '../services';
import { Connection } from './connection';
import { handlersFor } from './operations';

export function createTcpServer(profile: Profile, services: Services) {
  const listener = {
    codec: new Codec(profile),
    handlers: handlersFor(services),
    log: services.log,
  };
  const connections = new Set<Connection>();
  const options = {
    allowHalfOpen: true,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: 60_000,
  };
  const server = createServer(options, (socket) => {
    const connection = new Connection(socket, listener);
    connections.add(connection);
    socket.on('close', () => connections.delete(connection));
  });

  /** Resolves when every request that had arrived is answered. */
  function close(): Promise<void> {
    const closed = new Promise<void>((resolve) => server.close(() => resolve()));
    for (const connection of connections) connection.finish();
    return closed;
  }

  return { server, close };
}

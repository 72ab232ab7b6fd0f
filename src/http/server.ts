import { createServer, IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Express } from 'express';

/** Longer than a load balancer's usual 60 s, or it would reuse a socket just as we close it. */
const KEEP_ALIVE_MS = 75_000;
const REQUEST_TIMEOUT_MS = 30_000;

export function createHttpServer(app: Express) {
  // Express swaps the prototype of every request and response, which costs more than all the rest
  // of a poll. These classes already have the prototypes that it sets, so the swap does nothing.
  class Request extends IncomingMessage {}
  class Response extends ServerResponse<Request> {}
  app.request = Object.setPrototypeOf(Request.prototype, app.request) as Express['request'];
  app.response = Object.setPrototypeOf(Response.prototype, app.response) as Express['response'];

  const server = createServer(
    {
      IncomingMessage: Request,
      ServerResponse: Response as typeof ServerResponse,
      keepAliveTimeout: KEEP_ALIVE_MS,
      headersTimeout: REQUEST_TIMEOUT_MS,
      requestTimeout: REQUEST_TIMEOUT_MS,
    },
    app,
  );

  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
  });

  function closeIdle(): void {
    server.closeIdleConnections();
    // Node does not count a connection as idle before its first request.
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  }

  /** Resolves when every request that had arrived is answered. */
  async function close(): Promise<void> {
    server.prependListener('request', (_request, response) => (response.shouldKeepAlive = false));
    const closingIdle = setInterval(closeIdle, 50);
    await new Promise((resolve) => server.close(resolve));
    clearInterval(closingIdle);
  }

  return { server, close };
}

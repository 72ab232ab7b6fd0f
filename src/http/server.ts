import { createServer, IncomingMessage, ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { SecureContextOptions } from 'node:tls';
import type { Express } from 'express';
import { watchIdleSockets } from './idle-sockets';

const REQUEST_TIMEOUT_MS = 30_000;
/** As many as fill one read of Redis, which then works while the node reads on. */
const MAX_BATCH_SIZE = 128;

/** Express's own last handler costs every request its set-up; ours is the problem handler. */
type Handle = (request: IncomingMessage, response: ServerResponse, unhandled: () => void) => void;

export function createHttpServer(app: Express, tls?: SecureContextOptions) {
  // Express swaps the prototype of every request and response, which costs more than all the rest
  // of a poll. These classes already have the prototypes that it sets, so the swap does nothing.
  class Request extends IncomingMessage {
    // What Express adds to every request. With their places ready, the object never has to grow.
    res: unknown;
    next: unknown;
    baseUrl: unknown;
    originalUrl: unknown;
    _parsedUrl: unknown;
    params: unknown;
    route: unknown;
  }
  class Response extends ServerResponse<Request> {}
  app.request = Object.setPrototypeOf(Request.prototype, app.request) as Express['request'];
  app.response = Object.setPrototypeOf(Response.prototype, app.response) as Express['response'];
  // No route uses locals, and Express makes none where it finds some.
  app.response.locals = Object.freeze({});

  const options = {
    IncomingMessage: Request,
    ServerResponse: Response as typeof ServerResponse,
    keepAliveTimeout: 0,
    headersTimeout: REQUEST_TIMEOUT_MS,
    requestTimeout: REQUEST_TIMEOUT_MS,
  };
  const handle = inBatches((response) =>
    (app as Handle)(response.req, response, () => response.destroy()),
  );
  const server = tls
    ? createSecureServer({ ...options, ...tls, handshakeTimeout: REQUEST_TIMEOUT_MS }, handle)
    : createServer(options, handle);
  const closeIdle = watchIdleSockets(server);

  /** Resolves when every request that had arrived is answered. */
  async function close(): Promise<void> {
    server.prependListener('request', (_request, response) => (response.shouldKeepAlive = false));
    const closingIdle = setInterval(closeIdle, 50);
    await new Promise((resolve) => server.close(resolve));
    clearInterval(closingIdle);
  }

  return { server, close };
}

/**
 * Routes the GETs of one event-loop turn back to back. Between the system calls that read them,
 * the same code runs from cold processor caches.
 */
function inBatches(route: (response: ServerResponse) => void) {
  const arrived: ServerResponse[] = [];
  const routeArrived = () => arrived.splice(0).forEach(route);
  return (request: IncomingMessage, response: ServerResponse): void => {
    if (request.method !== 'GET') return route(response);
    const count = arrived.push(response);
    if (count === 1) setImmediate(routeArrived);
    else if (count === MAX_BATCH_SIZE) routeArrived();
  };
}

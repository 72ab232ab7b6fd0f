import type { ErrorRequestHandler } from 'express';
import { Refusal, REFUSALS } from '../model/refusal';
import type { Services } from '../services';
import { MAX_BODY_BYTES, requestIdOf, sendJson } from './messages';

/** Sends any error as an RFC 9457 problem document. */
export function problemHandler({ log, traffic }: Services): ErrorRequestHandler {
  return (error: unknown, request, response, next) => {
    const requestId = requestIdOf(request);
    const { kind, message, payment } = fromExpress(error) ?? log.refusalFor(error, { requestId });
    if (response.headersSent) return next(error);

    const { status, title, responseCode } = REFUSALS[kind];
    if (status === 401) response.setHeader('WWW-Authenticate', 'Bearer');
    if (status === 429 || status === 503) response.setHeader('Retry-After', '1');
    const type = `urn:tillgate:problem:${responseCode}`;
    const problem = { type, title, status, detail: message, responseCode, payment };
    // A caller who has left is no news, and every waiter that leaves would be a line.
    if (!request.socket.destroyed) {
      // The route's pattern, since a path or a detail could hold a misplaced key.
      const route = String((request.route as { path: string | string[] } | undefined)?.path ?? '');
      // A stopping node fails its health checks on purpose.
      if (route !== '/readyz') traffic.refused('http', responseCode);
      log.info('Refused a request', { requestId, responseCode, method: request.method, route });
    }
    sendJson(response, status, problem, { type: 'application/problem+json', requestId });
  };
}

/** Express's own complaints, in our words. */
function fromExpress(error: unknown): Refusal | undefined {
  if (error instanceof URIError) return new Refusal('malformed', 'path has a bad % escape.');
  const { status } = error as { status?: number };
  if (status === 412)
    return new Refusal('malformed', 'If-Match or If-Unmodified-Since is not met.');
  if (status === 416) return new Refusal('malformed', 'Range is outside the file.');
  if (status === 413) return new Refusal('tooLarge', `body is over ${MAX_BODY_BYTES} bytes.`);
  if (status === 415) return new Refusal('malformed', 'body must not be compressed.');
  return status === 400 ? new Refusal('malformed', 'body did not arrive whole.') : undefined;
}

import type { ErrorRequestHandler } from 'express';
import { Refusal, REFUSALS } from '../model/refusal';
import type { Log } from '../runtime/log';
import { MAX_BODY_BYTES, sendJsonText } from './messages';

/** Sends any error as an RFC 9457 problem document. */
export function problemHandler(log: Log): ErrorRequestHandler {
  return (error: unknown, _request, response, next) => {
    const { kind, message, payment } = fromExpress(error) ?? log.refusalFor(error);
    if (response.headersSent) return next(error);

    const { status, title, responseCode } = REFUSALS[kind];
    if (status === 401) response.setHeader('WWW-Authenticate', 'Bearer');
    if (status === 429 || status === 503) response.setHeader('Retry-After', '1');
    const type = `urn:tillgate:problem:${responseCode}`;
    const problem = { type, title, status, detail: message, responseCode, payment };
    sendJsonText(response, status, JSON.stringify(problem), 'application/problem+json');
  };
}

/** Express's own complaints, in our words. */
function fromExpress(error: unknown): Refusal | undefined {
  if (error instanceof URIError) return new Refusal('malformed', 'path has a bad % escape.');
  const { status } = error as { status?: number };
  if (status === 413) return new Refusal('tooLarge', `body is over ${MAX_BODY_BYTES} bytes.`);
  if (status === 415) return new Refusal('malformed', 'body must not be compressed.');
  return status === 400 ? new Refusal('malformed', 'body did not arrive whole.') : undefined;
}

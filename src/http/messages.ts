import { randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import express from 'express';
import { parseJson } from '../model/fields';

export const MAX_BODY_BYTES = 64 * 1024;

// Whatever the Content-Type: curl and many tills leave it out or get it wrong.
export const rawBody = express.raw({ type: () => true, limit: MAX_BODY_BYTES, inflate: false });

/** For a route that has `rawBody`. */
export const jsonOf = (request: { body: unknown }) => parseJson(request.body as Buffer | undefined);

/** '' if there is none. */
export function bearerKey(request: IncomingMessage): string {
  const header = request.headers.authorization ?? '';
  if (header.startsWith('Bearer ') && header[7] !== ' ') return header.slice(7);
  return /^bearer +(.+)/i.exec(header)?.[1] ?? '';
}

const idPrefix = `${randomBytes(4).toString('hex')}-`;
let lastId = 0;

/** The caller's own `X-Request-Id`, if it is plain enough to log; otherwise a new one. */
export function requestIdOf(request: IncomingMessage): string {
  const given = request.headers['x-request-id'];
  if (typeof given === 'string' && /^[\w.:-]{1,64}$/.test(given)) return given;
  return `${idPrefix}${++lastId}`;
}

interface JsonOptions {
  type?: string;
  requestId?: string;
}

/** `json` must be ASCII, as a snapshot is. No answer may be cached: it could be a second old. */
export function sendAsciiJson(response: ServerResponse, status: number, json: string): void {
  send(response, status, json, 'application/json', requestIdOf(response.req));
}

export function sendJsonText(response: ServerResponse, json: string): void {
  send(response, 200, bytesOf(json), 'application/json', requestIdOf(response.req));
}

export function sendJson(
  response: ServerResponse,
  status: number,
  body: unknown,
  options: JsonOptions = {},
): void {
  const { type = 'application/json', requestId = requestIdOf(response.req) } = options;
  send(response, status, bytesOf(JSON.stringify(body)), type, requestId);
}

const bytesOf = (text: string) => Buffer.from(text).toString('latin1');

/** `bytes` has one character for each byte, so that Node sends headers and body as one string. */
function send(response: ServerResponse, status: number, bytes: string, type: string, id: string) {
  // prettier-ignore
  response.writeHead(status, [
    'Content-Type', type,
    'Content-Length', String(bytes.length),
    'Cache-Control', 'no-store',
    'X-Request-Id', id,
  ]);
  response.write(bytes, 'latin1');
  if (written.push(response) === 1) setImmediate(endWritten);
}

// `end(bytes)` would take a slower, vectored write. Ending later also lets the system calls of a
// batch run back to back, and then its clean-up, which is kinder to the processor's caches.
const written: ServerResponse[] = [];

function endWritten(): void {
  for (const response of written.splice(0)) response.end();
}

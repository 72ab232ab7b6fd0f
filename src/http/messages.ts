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

/** `json` is sent as it is. No answer may be cached on its way: it could be a second old. */
export function sendJsonText(
  response: ServerResponse,
  status: number,
  json: string,
  type = 'application/json',
): void {
  const length = String(Buffer.byteLength(json));
  const headers = ['Content-Type', type, 'Content-Length', length, 'Cache-Control', 'no-store'];
  response.writeHead(status, headers).end(json);
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  sendJsonText(response, status, JSON.stringify(body));
}

import type { ServerResponse } from 'node:http';
import path from 'node:path';
import express, { type Express, type RequestHandler } from 'express';
import type { Services } from '../services';
import { sendJson } from './messages';

const ASSETS = path.join(__dirname, '..', 'console', 'assets');

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

function setHeaders(response: ServerResponse, file: string): void {
  // Trusted Types stop a page from making markup of any text. Swagger UI needs to, for Markdown.
  const trustedTypes = file.endsWith('docs.html') ? '' : "; require-trusted-types-for 'script'";
  response.setHeader('Content-Security-Policy', POLICY + trustedTypes);
  response.setHeader('X-Content-Type-Options', 'nosniff');
  response.setHeader('Referrer-Policy', 'no-referrer');
  response.setHeader('Cache-Control', 'no-cache');
}

export const page =
  (file: string): RequestHandler =>
  (_request, response) => {
    setHeaders(response, file);
    response.sendFile(file, { root: ASSETS });
  };

type Apis = typeof import('../openapi/apis.js');

function docsRoutes(app: Express, describe: (apis: Apis) => object): void {
  let document: object | undefined;
  app.get('/openapi.json', async (_request, response) => {
    sendJson(response, 200, (document ??= describe(await import('../openapi/apis.js'))));
  });
  app.get('/docs', page('docs.html'));
  app.use('/assets', express.static(ASSETS, { index: false, redirect: false, setHeaders }));
}

export function posPageRoutes(app: Express, { admin }: Services): void {
  docsRoutes(app, (apis) => apis.posDocument(admin.mode));
}

export function adminPageRoutes(app: Express, { admin }: Services): void {
  app.get('/', page('admin.html'));
  docsRoutes(app, (apis) => apis.adminDocument(admin.mode));
}

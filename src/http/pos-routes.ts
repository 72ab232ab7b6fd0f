import type { Express, Request } from 'express';
import type { Services } from '../services';
import { bearerKey, jsonOf, rawBody, sendJson, sendAsciiJson } from './messages';

/** Express matches a regular expression in less time than the same path written as a pattern. */
const POLL_PATH = /^\/v1\/pos\/(?<posId>[^/]+)\/payments\/(?<transactionNo>[^/]+)\/?$/;
const NO_QUERY: Request['query'] = {};

export function posRoutes(app: Express, { polling, waits, payments }: Services): void {
  function pollOrWait(request: Request, posId: string, transactionNo: string) {
    const key = bearerKey(request);
    // Parsing a query costs more than the rest of a poll, so look for one first.
    const { after, wait } = request.url.includes('?') ? request.query : NO_QUERY;
    if (after === undefined && wait === undefined) return polling.poll(key, posId, transactionNo);
    const presence = () => (request.socket.destroyed ? 'gone' : 'here');
    return waits.wait(key, posId, { transactionNo, after, wait }, presence);
  }

  // The poll: first in the router, with no middleware.
  app.get(POLL_PATH, (request, response, next) => {
    const { posId, transactionNo } = request.params as Record<'posId' | 'transactionNo', string>;
    pollOrWait(request, posId, transactionNo).then(
      (snapshot) => sendAsciiJson(response, 200, snapshot.json),
      next,
    );
  });

  app.get('/v1/pos/:posId/orders/:orderNo', async (request, response) => {
    const { posId, orderNo } = request.params;
    const snapshot = await polling.pollOrder(bearerKey(request), posId, orderNo);
    sendAsciiJson(response, 200, snapshot.json);
  });

  app.post('/v1/pos/:posId/payments', rawBody, async (request, response) => {
    const { posId } = request.params;
    const { repeated, payment, qr } = await payments.create(
      bearerKey(request),
      posId,
      jsonOf(request),
    );
    sendJson(response, repeated ? 200 : 201, { ...payment, qr });
  });

  app.post('/v1/pos/:posId/payments/:transactionNo/final', async (request, response) => {
    const { posId, transactionNo } = request.params;
    sendJson(response, 200, await payments.confirm(bearerKey(request), posId, transactionNo));
  });

  app.post(
    ['/v1/pos/:posId/payments/:transactionNo/cancel', '/v1/pos/:posId/orders/:orderNo/cancel'],
    async (request: Request<{ posId: string }>, response) => {
      const { posId, ...target } = request.params;
      sendJson(response, 200, await payments.cancel(bearerKey(request), posId, target));
    },
  );

  app.post('/v1/pos/:posId/payments/:transactionNo/refunds', rawBody, async (request, response) => {
    const { posId, transactionNo } = request.params;
    const key = bearerKey(request);
    const { repeated, refund } = await payments.refund(key, posId, transactionNo, jsonOf(request));
    sendJson(response, repeated ? 200 : 202, refund);
  });
}

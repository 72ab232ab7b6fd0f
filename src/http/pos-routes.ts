import type { Express } from 'express';
import type { Services } from '../services';
import { bearerKey, jsonBody, sendJson, sendJsonText } from './messages';

export function posRoutes(app: Express, { polling, payments }: Services): void {
  // The poll: first in the router, with no middleware.
  app.get('/v1/pos/:posId/payments/:transactionNo', (request, response, next) => {
    const { posId, transactionNo } = request.params;
    polling
      .poll(bearerKey(request), posId, transactionNo)
      .then((snapshot) => sendJsonText(response, 200, snapshot.json), next);
  });

  app.get('/v1/pos/:posId/orders/:orderNo', async (request, response) => {
    const { posId, orderNo } = request.params;
    const snapshot = await polling.pollOrder(bearerKey(request), posId, orderNo);
    sendJsonText(response, 200, snapshot.json);
  });

  app.post('/v1/pos/:posId/payments', jsonBody, async (request, response) => {
    const { posId } = request.params;
    const { repeated, payment, qr } = await payments.create(
      bearerKey(request),
      posId,
      request.body,
    );
    sendJson(response, repeated ? 200 : 201, { ...payment, qr });
  });

  app.post('/v1/pos/:posId/payments/:transactionNo/final', async (request, response) => {
    const { posId, transactionNo } = request.params;
    sendJson(response, 200, await payments.confirm(bearerKey(request), posId, transactionNo));
  });
}

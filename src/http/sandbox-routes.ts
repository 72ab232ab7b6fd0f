import type { Express } from 'express';
import type { Services } from '../services';
import { bearerKey, jsonOf, rawBody, sendJson } from './messages';

export function sandboxRoutes(app: Express, { sandbox }: Services): void {
  if (!sandbox) return;

  app.post('/sandbox/payments/:transactionNo/events', rawBody, async (request, response) => {
    const { transactionNo } = request.params;
    sendJson(
      response,
      200,
      await sandbox.playEvent(bearerKey(request), transactionNo, jsonOf(request)),
    );
  });
}

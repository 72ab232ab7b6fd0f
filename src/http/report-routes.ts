import { finished } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Express } from 'express';
import { reasonOf } from '../runtime/failure';
import type { Services } from '../services';
import { bearerKey, requestIdOf, sendJsonText } from './messages';

export function reportRoutes(app: Express, { reports, log }: Services): void {
  for (const report of ['payments', 'refunds', 'terminals', 'totals'] as const) {
    app.get(`/v1/merchants/:merchantId/${report}`, async (request, response) => {
      const { merchantId } = request.params;
      sendJsonText(response, await reports[report](bearerKey(request), merchantId, request.query));
    });
  }

  for (const format of ['csv', 'xlsx'] as const) {
    app.get(`/v1/merchants/:merchantId/payments.${format}`, async (request, response) => {
      const { params, query } = request;
      const file = await reports.export(bearerKey(request), params.merchantId, format, query);
      const requestId = requestIdOf(request);
      response.attachment(file.fileName);
      response.set({ 'Cache-Control': 'no-store', 'X-Request-Id': requestId });
      if (request.method === 'HEAD') {
        file.content.destroy();
        return void response.end();
      }
      // Node never closes a response that was queued behind another when the connection ended.
      const stopWatching = finished(request.socket, () => file.content.destroy());
      // A failure destroys the connection, so that a part is never taken for the whole.
      await pipeline(file.content, response).catch((error: unknown) => {
        log.warn('An export was cut short', { requestId, cause: reasonOf(error) });
      });
      stopWatching();
    });
  }
}

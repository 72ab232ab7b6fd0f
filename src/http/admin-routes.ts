import { type Express, Router } from 'express';
import { ENTRY_KINDS } from '../model/directory';
import type { Services } from '../services';
import { bearerKey, jsonOf, rawBody, sendJson } from './messages';

export function adminRoutes(app: Express, { admin, support, reports, metrics }: Services): void {
  app.get('/metrics', async (_request, response) => {
    response.type(metrics.registry.contentType).send(await metrics.registry.metrics());
  });

  const api = Router();
  app.use('/admin/v1', api);
  api.use((request, _response, next) => {
    admin.authenticate(bearerKey(request));
    next();
  });
  api.use(rawBody);

  api.get('/status', (_request, response) => sendJson(response, 200, { mode: admin.mode }));

  api.post('/channels', async (request, response) => {
    sendJson(response, 201, await admin.createChannel(jsonOf(request)));
  });
  api.post('/merchants', async (request, response) => {
    sendJson(response, 201, await admin.createMerchant(jsonOf(request)));
  });
  api.post('/merchants/:merchantId/terminals', async (request, response) => {
    sendJson(response, 201, await admin.createTerminal(request.params.merchantId, jsonOf(request)));
  });

  api.get('/payments', async (request, response) => {
    sendJson(response, 200, await reports.search(request.query));
  });
  api.get('/payments/:transactionNo', async (request, response) => {
    sendJson(response, 200, await support.history(request.params.transactionNo));
  });

  api.get('/attention', async (request, response) => {
    sendJson(response, 200, await support.attention(request.query));
  });
  api.post('/attention/:id/resolve', async (request, response) => {
    sendJson(response, 200, await support.resolve(request.params.id, jsonOf(request)));
  });

  for (const kind of ENTRY_KINDS) {
    api.get(`/${kind}`, async (request, response) => {
      sendJson(response, 200, await admin.list(kind, request.query));
    });
    api.get(`/${kind}/:id`, async (request, response) => {
      sendJson(response, 200, await admin.get(kind, request.params.id));
    });
    api.patch(`/${kind}/:id`, async (request, response) => {
      sendJson(response, 200, await admin.edit(kind, request.params.id, jsonOf(request)));
    });
    api.post(`/${kind}/:id/rotate`, async (request, response) => {
      sendJson(response, 200, await admin.rotate(kind, request.params.id, jsonOf(request)));
    });
  }
}

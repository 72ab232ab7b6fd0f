import type { Express } from 'express';
import type { Services } from '../services';
import { rawBody, sendJson } from './messages';

export function channelRoutes(app: Express, { channels }: Services): void {
  app.post('/v1/channels/:channelId/events', rawBody, async (request, response) => {
    const message = {
      id: request.get('webhook-id') ?? '',
      timestamp: request.get('webhook-timestamp') ?? '',
      body: (request.body as Buffer | undefined) ?? Buffer.alloc(0),
    };
    const signatures = request.get('webhook-signature') ?? '';
    sendJson(response, 200, await channels.receive(request.params.channelId, message, signatures));
  });
}

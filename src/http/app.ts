import express, { type Express } from 'express';
import { Refusal } from '../model/refusal';
import type { Services } from '../services';
import { sendJson } from './messages';
import { problemHandler } from './problems';

type Routes = (app: Express, services: Services) => void;

/** What both ports share. Routes are tried in order, so the busiest go first. */
export function createApp(services: Services, ...routes: Routes[]): Express {
  const app = express();
  app.disable('x-powered-by');
  app.disable('etag');
  for (const add of routes) add(app, services);

  app.get('/healthz', (_request, response) => sendJson(response, 200, { status: 'alive' }));
  app.get('/readyz', (_request, response) => {
    const reason = services.unreadiness();
    if (reason) throw new Refusal('tryAgain', reason);
    sendJson(response, 200, { status: 'ready' });
  });

  app.use(() => {
    throw new Refusal('notFound', 'There is no such method and path on this port.');
  });
  app.use(problemHandler(services));
  return app;
}

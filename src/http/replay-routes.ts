import express, { type Express } from 'express';
import type { Services } from '../services';
import { posRoutes } from './pos-routes';
import { sandboxRoutes } from './sandbox-routes';

/** A sandbox's admin port also takes a till's and a wallet's requests, so `replay` needs one URL. */
export function replayRoutes(app: Express, services: Services): void {
  if (!services.sandbox) return;
  const pos = express();
  posRoutes(pos, services);
  app.use('/sandbox', pos.router);
  sandboxRoutes(app, services);
}

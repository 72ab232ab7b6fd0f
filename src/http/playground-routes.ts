import type { AddressInfo, Server } from 'node:net';
import type { Express } from 'express';
import type { PlaygroundTill } from '../console/messages';
import { Refusal } from '../model/refusal';
import { reachable } from '../runtime/listen';
import type { Services } from '../services';
import { bearerKey, jsonOf, rawBody, sendJson } from './messages';
import { page } from './page-routes';

/** The `/sandbox` page, and two routes that only it uses. */
export const playgroundRoutes =
  (tcpServer: Server, tcpHasTls: boolean) =>
  (app: Express, { playground, access }: Services): void => {
    if (!playground) return;
    const tcpAddress = () => {
      const { address, port } = tcpServer.address() as AddressInfo;
      // The peer is this very process, and its certificate names the public host.
      const tls = tcpHasTls ? { rejectUnauthorized: false } : undefined;
      return { host: reachable(address), port, tls };
    };

    app.get('/sandbox', page('sandbox.html'));

    app.post('/sandbox/till', async (_request, response) => {
      const tcp = { port: tcpAddress().port, hasTls: tcpHasTls };
      const till: PlaygroundTill = { ...(await playground.till()), tcp };
      sendJson(response, 200, till);
    });

    app.post('/sandbox/frames', rawBody, async (request, response) => {
      const key = bearerKey(request);
      const { terminal } = await access.identify(key);
      if (!terminal) throw new Refusal('unauthenticated', "Only a terminal's own key signs on.");
      const { exchangeFrames } = await import('../console/frames.js');
      const { posId } = terminal;
      sendJson(response, 200, await exchangeFrames(tcpAddress(), { posId, key }, jsonOf(request)));
    });
  };

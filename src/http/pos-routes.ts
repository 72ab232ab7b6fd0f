import type { Express, NextFunction, Request, Response } from 'express';
import type { Snapshot } from '../model/payment';
import type { Receiver } from '../polling/polling-service';
import type { Services } from '../services';
import { bearerKey, jsonOf, rawBody, sendJson, sendAsciiJson } from './messages';

/** Express matches a regular expression in less time than the same path written as a pattern. */
const POLL_PATH = /^\/v1\/pos\/([^/]+)\/payments\/([^/]+)\/?$/;
const NO_QUERY: Request['query'] = {};

const presenceOf = ({ socket }: Request) => (socket.destroyed ? 'gone' : 'here');

class PollAnswer implements Receiver {
  private settled = false;

  constructor(
    private readonly response: Response,
    private readonly next: NextFunction,
  ) {}

  resolve(snapshot: Snapshot): void {
    if (!this.settled) sendAsciiJson(this.response, 200, snapshot.json);
    this.settled = true;
  }

  /** A batch that fails rejects all its polls, even those that it has answered. */
  reject(error: unknown): void {
    if (!this.settled) this.next(error);
    this.settled = true;
  }

  presence() {
    return presenceOf(this.response.req);
  }
}

export function posRoutes(app: Express, { polling, waits, payments }: Services): void {
  // The poll: first in the router, with no middleware.
  const poll = app.route(POLL_PATH);
  // As the log names it.
  poll.path = '/v1/pos/:posId/payments/:transactionNo';
  poll.get((request, response, next) => {
    const { 0: posId, 1: transactionNo } = request.params as Record<0 | 1, string>;
    const key = bearerKey(request);
    const answer = new PollAnswer(response, next);
    // Parsing a query costs more than the rest of a poll, so look for one first.
    const { after, wait } = request.url.includes('?') ? request.query : NO_QUERY;
    if (after === undefined && wait === undefined) {
      return polling.poll(answer, key, posId, transactionNo);
    }
    waits
      .wait(key, posId, { transactionNo, after, wait }, () => answer.presence())
      .then((snapshot) => answer.resolve(snapshot), next);
  });

  app.get('/v1/pos/:posId/orders/:orderNo', async (request, response) => {
    const { posId, orderNo } = request.params;
    const presence = () => presenceOf(request);
    const snapshot = await polling.pollOrder(bearerKey(request), posId, orderNo, presence);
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

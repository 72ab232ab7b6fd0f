import dns from 'node:dns';
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { LookupFunction } from 'node:net';
import type { Order } from '../ledger/channel-orders';
import { sign } from './signature';

const awaitingAddress = new Map<string, Parameters<LookupFunction>[2][]>();

/**
 * A process resolves two names at a time, and cannot abandon one. With a look-up for each order, a
 * channel whose name server is silent would hold up every other name, the ledger's included.
 */
const lookup: LookupFunction = (hostname, options, callback) => {
  const sharing = awaitingAddress.get(hostname);
  if (sharing) return void sharing.push(callback);
  const callbacks = [callback];
  dns.lookup(hostname, options, (...result) => {
    awaitingAddress.delete(hostname);
    for (const waiting of callbacks) waiting(...result);
  });
  awaitingAddress.set(hostname, callbacks);
};

/** Resolves once the channel has answered 2xx. Node's own client follows no redirect. */
export async function postOrder(
  { id, transactionNo, approvalNo, refundNo, amount }: Order,
  to: { url: string; secrets: string[]; nowMs: number },
  signal: AbortSignal,
): Promise<void> {
  const content =
    refundNo === null
      ? { type: 'reversal.requested', transactionNo, approvalNo, amount }
      : { type: 'refund.requested', transactionNo, approvalNo, refundNo, amount };
  const timestamp = String(Math.floor(to.nowMs / 1000));
  const message = { id, timestamp, body: Buffer.from(JSON.stringify(content)) };
  const headers = {
    'Content-Type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    // While a secret is being rotated, the channel may know either.
    'webhook-signature': to.secrets.map((secret) => sign(secret, message)).join(' '),
  };

  const { request } = new URL(to.url).protocol === 'https:' ? https : http;
  const options = { method: 'POST', headers, signal, lookup, agent: false };
  const sent = request(to.url, options).end(message.body);
  // An error after the status has arrived changes nothing, but must have a listener.
  sent.on('error', () => {});
  const [response] = (await once(sent, 'response', { signal })) as [IncomingMessage];
  const status = response.statusCode ?? 0;
  response.destroy();
  if (status < 200 || status > 299) throw new Error(`it answered ${status}`);
}

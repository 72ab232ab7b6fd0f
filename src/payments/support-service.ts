import { z } from 'zod';
import {
  type AttentionItem,
  insertResolution,
  listAttention,
  readAttentionItem,
  readResolution,
  type Resolution,
} from '../ledger/attention';
import { readChannelOrders } from '../ledger/channel-orders';
import { readHistory } from '../ledger/history';
import type { Session } from '../ledger/pool';
import { parse, parseTransactionNo } from '../model/fields';
import { pageCursor, pageLimit, pageOf } from '../model/paging';
import { paymentOf } from '../model/payment';
import { noSuchPayment, Refusal } from '../model/refusal';
import { type Funnel, notAllowed, type OpenPayment } from './funnel';
import { settle } from './giving-back';
import { resolution } from './requests';

export const attentionQuery = z.strictObject({
  limit: pageLimit,
  cursor: pageCursor(z.object({ since: z.iso.datetime(), id: z.uuid() })),
});

/** What an administrator asks of any payment, and does where a channel has left one hanging. */
export class SupportService {
  constructor(
    private readonly office: Session,
    private readonly funnel: Funnel,
    private readonly overdueSeconds: number,
  ) {}

  async history(number: unknown) {
    const transactionNo = parseTransactionNo(number);
    let row = await readHistory(this.office, transactionNo);
    if (row?.overdue) {
      await this.funnel.expire([transactionNo]);
      row = await readHistory(this.office, transactionNo);
    }
    if (!row) throw noSuchPayment();
    const { merchantId, description, pollCount, resultSeenAt, events } = row;
    return { ...paymentOf(row), merchantId, description, pollCount, resultSeenAt, events };
  }

  async attention(query: unknown) {
    const { limit, cursor: after } = parse(attentionQuery, query);
    const { overdueSeconds } = this;
    const rows = await listAttention(this.office, { overdueSeconds, after, limit: limit + 1 });
    return pageOf(rows, limit, ({ since, id }) => ({ since, id }));
  }

  async resolve(id: string, body: unknown) {
    const request = parse(resolution, body);
    const item = z.uuid().safeParse(id).success && (await readAttentionItem(this.office, id));
    if (!item) throw new Refusal('notFound', 'There is no such item.');
    const { result, payment } = await this.funnel.change(
      item.transactionNo,
      () => true,
      (open) => resolveItem(open, item, request),
    );
    if (result instanceof Refusal) throw result;
    return { ...result, payment };
  }
}

async function resolveItem(
  open: OpenPayment,
  { id, kind, orderId, transactionNo }: AttentionItem,
  request: z.infer<typeof resolution>,
): Promise<Resolution | Refusal> {
  const orders = await readChannelOrders(open.session, transactionNo);
  const order = orders.find((candidate) => candidate.id === orderId)!;

  // A contradiction is settled with the channel, outside the books: only its note is needed.
  const result = request.result ?? (kind === 'contradiction' ? order.state : 'PENDING');
  if (result === 'PENDING') return new Refusal('malformed', 'result is required.');
  if (order.state !== 'PENDING' && order.state !== result) {
    return notAllowed(open, `The order has ${order.state}, and a result is final.`);
  }
  if (order.refundNo === null && result === 'FAILED') {
    return notAllowed(open, 'A reversal cannot fail: it stays open until the money is back.');
  }

  const earlier = await readResolution(open.session, id);
  if (earlier) return earlier;
  const resolved = { id, transactionNo, result, note: request.note };
  await insertResolution(open.session, resolved);
  if (order.state === 'PENDING') await settle(open, order, result);
  return resolved;
}

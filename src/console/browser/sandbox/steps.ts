// What the till and the wallet can send.
import type { Payment } from '../../../model/payment';
import type { FrameExchange } from '../../messages';
import type { Answer, Call } from '../shared/api';

export interface Request {
  actor: 'Till' | 'Wallet';
  title: string;
  call: Call;
  /** The same request as a frame. A wallet sends none. */
  frame?: { type: string; values: object };
}

export interface Step extends Request {
  id: number;
  answer: Answer;
  /** The exchange, or why there was none. */
  tcp?: FrameExchange | string;
  /** Polls that get the same answer are shown once. */
  times: number;
}

/** Unlike a counter, it is not used again after a reload. */
export const newNumber = (prefix: string) =>
  prefix + Math.random().toString(36).slice(2, 10).toUpperCase();

export function create(posId: string, amount: number): Request {
  const body = { orderNo: newNumber('A-'), amount };
  return {
    actor: 'Till',
    title: 'Create',
    call: { method: 'POST', path: `/v1/pos/${posId}/payments`, body },
    frame: { type: 'PC', values: body },
  };
}

function aboutPayment(title: string, type: string, action?: string) {
  return ({ posId, transactionNo }: Payment, body?: object): Request => {
    const path = `/v1/pos/${posId}/payments/${transactionNo}`;
    return {
      actor: 'Till',
      title,
      call: action ? { method: 'POST', path: `${path}/${action}`, body } : { method: 'GET', path },
      frame: { type, values: { transactionNo, ...body } },
    };
  };
}

export const lookUp = aboutPayment('Look up', 'PL');
export const confirm = aboutPayment('Confirm', 'OK', 'final');
export const cancel = aboutPayment('Cancel', 'PX', 'cancel');
export const refund = aboutPayment('Refund', 'RF', 'refunds');

export const walletEvent = ({ transactionNo }: Payment, title: string, body: object): Request => ({
  actor: 'Wallet',
  title,
  call: { method: 'POST', path: `/sandbox/payments/${transactionNo}/events`, body },
});

import type { Operation, Values } from '../frames/profile';
import type { Peer } from '../merchants/access';
import { paymentOf } from '../model/payment';
import type { Presence } from '../polling/wait-service';
import type { Services } from '../services';

export interface Handler {
  /** The terminal's later requests wait for this one, as they may depend on it. */
  changes: boolean;
  /** Resolves to the reply's values. Without a `responseCode` among them, it is 0000. */
  run(peer: Peer, posId: string, request: Values, presence: () => Presence): Promise<object>;
}

export function handlersFor({
  access,
  polling,
  waits,
  payments,
}: Services): Record<Operation, Handler> {
  return {
    echo: { changes: false, run: () => Promise.resolve({}) },
    signOn: {
      changes: true,
      run: (peer, posId, { key }) => access.signOn(peer, posId, String(key)).then(() => ({})),
    },
    create: {
      changes: true,
      async run(peer, posId, { orderNo, amount, description }) {
        const { payment, qr } = await payments.create(peer, posId, {
          orderNo,
          amount,
          description,
        });
        return { ...payment, qr };
      },
    },
    lookUp: {
      changes: false,
      run: (peer, posId, request) =>
        polling.poll(peer, posId, request.transactionNo).then(paymentOf),
    },
    lookUpOrder: {
      changes: false,
      run: (peer, posId, request) =>
        polling.pollOrder(peer, posId, request.orderNo).then(paymentOf),
    },
    wait: {
      changes: false,
      run: (peer, posId, request, presence) =>
        waits.wait(peer, posId, request, presence).then(paymentOf),
    },
    cancel: {
      changes: true,
      // A blank field is an absent one.
      run: (peer, posId, { transactionNo, orderNo }) =>
        payments.cancel(peer, posId, {
          transactionNo: transactionNo || undefined,
          orderNo: orderNo || undefined,
        }),
    },
    refund: {
      changes: true,
      async run(peer, posId, { transactionNo, refundNo, amount }) {
        return (await payments.refund(peer, posId, transactionNo, { refundNo, amount })).refund;
      },
    },
    confirm: {
      changes: true,
      run: (peer, posId, request) => payments.confirm(peer, posId, request.transactionNo),
    },
  };
}

import type { Operation, Values } from '../frames/profile';
import type { Peer } from '../merchants/access';
import type { Snapshot } from '../model/payment';
import type { Services } from '../services';
import type { Turn } from './turn';

type Work<T> = (peer: Peer, posId: string, request: Values, turn: Turn) => T;

export interface Handler {
  /** The terminal's later requests wait for this one, as they may depend on it. */
  changes: boolean;
  /** Gives the outcome to the turn. A change also returns a promise of having done so. */
  run: Work<Promise<void> | void>;
}

/** The work resolves to the reply's values. */
const change = (work: Work<Promise<object | void>>): Handler => ({
  changes: true,
  run: (peer, posId, request, turn) =>
    work(peer, posId, request, turn).then(
      (values) => turn.resolveWith(values ?? {}),
      (error) => turn.reject(error),
    ),
});

const lookUp = (work: Work<Promise<Snapshot>>): Handler => ({
  changes: false,
  run: (peer, posId, request, turn) =>
    work(peer, posId, request, turn).then(
      (snapshot) => turn.resolve(snapshot),
      (error) => turn.reject(error),
    ),
});

export function handlersFor(services: Services): Record<Operation, Handler> {
  const { access, polling, waits, payments } = services;
  return {
    echo: { changes: false, run: (_peer, _posId, _request, turn) => turn.resolveWith({}) },
    signOn: change((peer, posId, { key }) => access.signOn(peer, posId, String(key ?? ''))),
    create: change(async (peer, posId, { orderNo, amount, description }) => {
      const { payment, qr } = await payments.create(peer, posId, { orderNo, amount, description });
      return { ...payment, qr };
    }),
    lookUp: {
      changes: false,
      run: (peer, posId, request, turn) => polling.poll(turn, peer, posId, request.transactionNo),
    },
    lookUpOrder: lookUp((peer, posId, { orderNo }, turn) =>
      polling.pollOrder(peer, posId, orderNo, () => turn.presence()),
    ),
    wait: lookUp((peer, posId, request, turn) =>
      waits.wait(peer, posId, request, () => turn.presence()),
    ),
    confirm: change((peer, posId, request) => payments.confirm(peer, posId, request.transactionNo)),
    cancel: change((peer, posId, { transactionNo, orderNo }) =>
      payments.cancel(peer, posId, { transactionNo, orderNo }),
    ),
    refund: change(async (peer, posId, { transactionNo, refundNo, amount }) => {
      return (await payments.refund(peer, posId, transactionNo, { refundNo, amount })).refund;
    }),
  };
}

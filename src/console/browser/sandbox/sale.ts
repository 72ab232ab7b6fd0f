import { useEffect, useRef, useState } from 'preact/hooks';
import type { Payment } from '../../../model/payment';
import type { FrameExchange, PlaygroundTill } from '../../messages';
import { ask, bodyOf, send } from '../shared/api';
import { useAction } from '../shared/hooks';
import * as requests from './steps';
import type { Request, Step } from './steps';

const POLL_INTERVAL_MS = 1000;

interface Refund {
  refundNo: string;
  amount: number;
}

interface State {
  /** As far as the till has been told. */
  payment?: Payment;
  qr?: string;
  /** By this browser's clock, which need not agree with the gateway's. */
  deadlineMs?: number;
  /** What the customer did with the code. */
  choice?: 'approved' | 'declined' | 'ignored';
  /** Asked for, and waiting for the wallet. */
  refund?: Refund;
  steps: Step[];
  pollError?: string;
}

function withStep(steps: Step[], step: Step): Step[] {
  const last = steps.at(-1);
  const isRepeat = last?.title === step.title && last.answer.text === step.answer.text;
  return isRepeat ? steps.with(-1, { ...last, times: last.times + 1 }) : [...steps, step];
}

/** One sale, from the amount to the last refund, with every request that it took. */
export function useSale({ posId, key }: PlaygroundTill) {
  const [state, setState] = useState<State>({ steps: [] });
  const update = (changes: Partial<State>) => setState((last) => ({ ...last, ...changes }));
  const lastStepId = useRef(0);
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const { run, error } = useAction();

  /** Every request is safe to repeat, so the till's go over both protocols. */
  async function sendBoth<Body>(request: Request): Promise<Body> {
    const call = { ...request.call, key };
    const answer = await send(call);
    const tcp =
      request.frame &&
      (await ask<FrameExchange>({
        method: 'POST',
        path: '/sandbox/frames',
        key,
        body: request.frame,
      }).catch((failure: Error) => failure.message));
    const step = { ...request, call, answer, tcp, id: ++lastStepId.current, times: 1 };
    setState((last) => ({ ...last, steps: withStep(last.steps, step) }));
    return bodyOf<Body>(answer);
  }

  /** One at a time, so that a slow poll cannot undo what a later request was told. */
  function perform<Body = Payment>(request: Request): Promise<Body> {
    const result = queue.current.then(() => sendBoth<Body>(request));
    queue.current = result.catch(() => {});
    return result;
  }

  const payment = state.payment!;
  const play = (title: string, event: object) =>
    perform<{ outcome: string }>(requests.walletEvent(payment, title, event));

  useEffect(() => {
    if (state.payment?.status !== 'PENDING') return undefined;
    let stopped = false;
    let timer = window.setTimeout(poll, POLL_INTERVAL_MS);
    function poll(): void {
      void perform(requests.lookUp(payment))
        .then(
          (found) => ({ payment: found, pollError: undefined }),
          (failure: Error) => ({ pollError: `${failure.message} The till keeps asking.` }),
        )
        .then((news) => {
          if (stopped) return;
          update(news);
          timer = window.setTimeout(poll, POLL_INTERVAL_MS);
        });
    }
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [state.payment?.status]);

  const giveBack = (approvalNo: string | null) =>
    play('Return the money', { type: 'reversed', approvalNo });

  const actions = {
    charge: async (amount: number) => {
      setState({ steps: [] });
      const { qr, ...created } = await perform<Payment & { qr: string }>(
        requests.create(posId, amount),
      );
      const lifeMs = Date.parse(created.expiresAt) - Date.parse(created.createdAt);
      update({ payment: created, qr, deadlineMs: Date.now() + lifeMs });
    },
    confirm: async () => update({ payment: await perform(requests.confirm(payment)) }),
    cancel: async () => {
      const closed = await perform(requests.cancel(payment));
      update({ payment: closed, pollError: undefined });
      if (closed.status === 'REVERSED') await giveBack(closed.approvalNo);
    },
    refund: async (amount: number) => {
      const refund = { refundNo: requests.newNumber('R-'), amount };
      await perform(requests.refund(payment, refund));
      update({ refund });
    },
    approve: async () => {
      const approvalNo = payment.transactionNo.slice(-8);
      const approval = { type: 'approved', approvalNo, amount: payment.amount };
      const { outcome } = await play('Approve', approval);
      if (outcome === 'reversing') await giveBack(approvalNo);
      else update({ choice: 'approved' });
    },
    decline: async () => {
      await play('Decline', { type: 'declined' });
      update({ choice: 'declined' });
    },
    expire: () => play('Skip to the deadline', { type: 'expired' }),
    settleRefund: async (type: 'refunded' | 'refund_failed') => {
      const title = type === 'refunded' ? 'Pay the refund' : 'Fail the refund';
      await play(title, { type, refundNo: state.refund?.refundNo });
      update({ payment: await perform(requests.lookUp(payment)), refund: undefined });
    },
  };

  return {
    ...state,
    error: error ?? state.pollError,
    act: (work: (possible: typeof actions) => Promise<unknown>) => run(() => work(actions)),
    ignore: () => update({ choice: 'ignored' }),
    clear: () => setState(({ steps }) => ({ steps })),
  };
}

export type Sale = ReturnType<typeof useSale>;

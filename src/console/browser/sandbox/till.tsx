import { encode } from 'uqr';
import type { Payment } from '../../../model/payment';
import type { Status } from '../../../model/states';
import type { PlaygroundTill } from '../../messages';
import { money } from '../shared/format';
import { Field, Form, STATUS_TONES, StatusBadge } from '../shared/parts';
import { NextButton } from './next-button';
import type { Sale } from './sale';

const RESULTS: Record<Exclude<Status, 'PENDING'>, [sign: string, words: string]> = {
  APPROVED: ['✓', 'Paid'],
  DECLINED: ['✕', 'The wallet declined'],
  EXPIRED: ['✕', 'Nobody paid in time'],
  CANCELED: ['–', 'Cancelled before it was paid'],
  REVERSED: ['↺', 'Cancelled: the money goes back'],
  REFUNDED: ['↺', 'Refunded in full'],
};

/** Whole units, as people type them: 12000 or 12,000. */
const AMOUNT = {
  name: 'amount',
  inputMode: 'numeric',
  required: true,
  pattern: String.raw`\s*([1-9]\d{0,11}|[1-9]\d{0,2}(,\d{3}){1,3})\s*`,
  title: 'A whole number from 1 to 999,999,999,999',
} as const;
const amountIn = (typed: string) => Number(typed.replaceAll(',', ''));

export function Till({ till, sale }: { till: PlaygroundTill; sale: Sale }) {
  const { payment } = sale;
  return (
    <section class="card device till" aria-label="Till">
      <header class="row spread">
        <h2>Till</h2>
        <span role="status">{payment && <StatusBadge status={payment.status} />}</span>
      </header>
      {!payment ? (
        <Form
          class="stack screen entry"
          submit={(valueOf) => sale.act(({ charge }) => charge(amountIn(valueOf('amount'))))}
        >
          <Field label={`Amount (${till.currency})`} defaultValue="12,000" {...AMOUNT} />
          <NextButton>Show the QR code</NextButton>
        </Form>
      ) : payment.status === 'PENDING' ? (
        <Waiting sale={sale} payment={payment} />
      ) : (
        <Result sale={sale} payment={payment} result={RESULTS[payment.status]} />
      )}
    </section>
  );
}

interface Shown {
  sale: Sale;
  payment: Payment;
}

function Waiting({ sale, payment }: Shown) {
  const secondsLeft = Math.max(0, Math.round((sale.deadlineMs! - Date.now()) / 1000));
  return (
    <>
      <div class="screen">
        <QrCode payload={sale.qr!} />
        <p>
          <b>{money(payment.amount, payment.currency)}</b>{' '}
          <span class="muted">· {secondsLeft} s left</span>
        </p>
      </div>
      <div class="keys">
        <button onClick={() => sale.act(({ cancel }) => cancel())}>Cancel</button>
      </div>
    </>
  );
}

function Result({ sale, payment, result: [sign, words] }: Shown & { result: [string, string] }) {
  const { status, stage, amount, refundedAmount, currency } = payment;
  const canAct = status === 'APPROVED' && !sale.refund;
  const isOpen = canAct && stage !== 'CONFIRMED';
  return (
    <>
      <div class="screen">
        <span class={`sign badge ${STATUS_TONES[status]}`} aria-hidden="true">
          {sign}
        </span>
        <p class="amount">{money(amount, currency)}</p>
        <p>{stage === 'CONFIRMED' ? 'Paid and confirmed' : words}</p>
        {status === 'APPROVED' && refundedAmount > 0 && (
          <p class="muted">{money(refundedAmount, currency)} refunded</p>
        )}
        {sale.refund && <p class="muted">The refund is waiting for the wallet.</p>}
      </div>
      {canAct && (
        <Form
          class="refund"
          submit={(valueOf) => sale.act(({ refund }) => refund(amountIn(valueOf('amount'))))}
        >
          <Field label="Amount to refund" defaultValue={`${amount - refundedAmount}`} {...AMOUNT} />
          <button>Refund</button>
        </Form>
      )}
      {isOpen && (
        <div class="keys">
          <NextButton onClick={() => sale.act(({ confirm }) => confirm())}>Confirm</NextButton>
          <button onClick={() => sale.act(({ cancel }) => cancel())}>Cancel</button>
          <button onClick={sale.clear}>New sale</button>
        </div>
      )}
      {!isOpen && !sale.refund && <NextButton onClick={sale.clear}>New sale</NextButton>}
    </>
  );
}

function QrCode({ payload }: { payload: string }) {
  const { data, size } = encode(payload, { ecc: 'M', border: 4 });
  const squares = data.flatMap((row, y) =>
    row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : '')),
  );
  return (
    <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label="QR code">
      <rect width={size} height={size} fill="#fff" />
      <path d={squares.join('')} shape-rendering="crispEdges" />
    </svg>
  );
}

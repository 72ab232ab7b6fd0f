import type { History, HistoryEvent } from '../../../openapi/admin-answers';
import { counted, dateAndTime, money } from '../shared/format';
import { useLoaded } from '../shared/hooks';
import { Problem, STATUS_TONES, StatusBadge, type Tone } from '../shared/parts';
import { admin, withQuery } from './session';

const REFRESH_MS = 3000;

interface Entry {
  at: string;
  title: string;
  details: (string | false | null)[];
  tone: Tone;
}

const VERDICTS: Record<History['status'], string> = {
  PENDING: 'Not paid yet. No wallet has approved it, and the code is still open.',
  APPROVED: 'Paid.',
  DECLINED: 'Not paid. The wallet declined.',
  EXPIRED: 'Not paid. No approval came before the deadline.',
  CANCELED: 'Not paid. The till cancelled it.',
  REVERSED: 'Not paid. The approval was reversed.',
  REFUNDED: 'Paid, and refunded in full.',
};

const OUTCOMES = {
  applied: null,
  ignored: 'ignored: a repeat, or overtaken',
  reversing: 'refused: the money must go back',
};

const ORDER_STATES = {
  PENDING: ['open', 'wait'],
  SUCCEEDED: ['carried out', 'good'],
  FAILED: ['failed', 'bad'],
} as const;

function entryOf(event: HistoryEvent, currency: string): Entry {
  const { at } = event;
  if (event.kind === 'resolution') {
    return { at, title: `Resolved as ${event.result}`, details: [event.note], tone: '' };
  }
  const approval = event.approvalNo && `approval ${event.approvalNo}`;
  if (event.kind === 'change') {
    const { statusVersion, status, stage, refundedAmount } = event;
    const refunded = refundedAmount > 0 && `${money(refundedAmount, currency)} refunded`;
    return {
      at,
      title: statusVersion === 1 ? 'Created' : `Now ${stage === 'CLOSED' ? status : stage}`,
      details: [`version ${statusVersion}`, approval, refunded],
      tone: STATUS_TONES[status],
    };
  }
  const details = [
    event.amount !== null && money(event.amount, currency),
    event.refundNo ? `refund ${event.refundNo}` : approval,
  ];
  if (event.kind === 'channelEvent') {
    return {
      at,
      title: `${event.channelId} reported “${event.type}”`,
      details: [...details, OUTCOMES[event.outcome]],
      tone: event.outcome === 'reversing' ? 'bad' : '',
    };
  }
  const [state, tone] = ORDER_STATES[event.state];
  return {
    at,
    title: `${event.channelId} was asked for a ${event.refundNo ? 'refund' : 'reversal'}: ${state}`,
    details: [
      ...details,
      counted(event.attempts, 'attempt'),
      event.settledAt ? `settled ${dateAndTime(event.settledAt)}` : event.lastError,
    ],
    tone,
  };
}

/** A channel's event is stored just after the change that it makes, but reads better before it. */
function causesFirst(events: HistoryEvent[]): HistoryEvent[] {
  const ordered: HistoryEvent[] = [];
  for (const event of events) {
    const last = ordered.at(-1);
    const isCause =
      event.kind === 'channelEvent' &&
      event.outcome === 'applied' &&
      event.type !== 'refund_failed' &&
      last?.kind === 'change' &&
      last.statusVersion > 1 &&
      secondsBetween(last.at, event.at) < 1;
    if (isCause) ordered.splice(-1, 0, { ...event, at: last.at });
    else ordered.push(event);
  }
  return ordered;
}

function timelineOf({ events, currency, resultSeenAt }: History): Entry[] {
  const entries = causesFirst(events).map((event) => entryOf(event, currency));
  if (resultSeenAt) {
    entries.push({ at: resultSeenAt, title: 'The till was told', details: [], tone: 'good' });
  }
  return entries.sort((a, b) => a.at.localeCompare(b.at));
}

/** The answer to "the customer says they paid". */
function verdictOf({ status, resultSeenAt, events, currency }: History): [string, Tone] {
  const returns = events.flatMap((event) => {
    if (event.kind !== 'order' || (event.refundNo && event.state !== 'PENDING')) return [];
    const amount = money(event.amount, currency);
    return event.state === 'PENDING'
      ? `${event.channelId} still has to return ${amount} to the customer.`
      : `${event.channelId} has returned ${amount} to the customer.`;
  });
  const wasRefused = events.some((each) => 'outcome' in each && each.outcome === 'reversing');
  const told = resultSeenAt
    ? 'The till was told.'
    : 'The till has not been told (this can lag by 10 seconds).';
  const sentences = [
    VERDICTS[status],
    status === 'APPROVED' && told,
    wasRefused && 'A wallet charged the customer for an approval that could not be accepted.',
    ...returns,
  ];
  const isUntold = status === 'APPROVED' && !resultSeenAt;
  const isOwed = events.some((event) => event.kind === 'order' && event.state === 'PENDING');
  return [sentences.filter(Boolean).join(' '), isUntold || isOwed ? 'wait' : STATUS_TONES[status]];
}

export function PaymentPage({ transactionNo }: { transactionNo: string }) {
  const path = `/payments/${encodeURIComponent(transactionNo)}`;
  const { value: payment, error } = useLoaded(() => admin<History>(path), REFRESH_MS);
  if (!payment) return error ? <Problem error={error} /> : <p class="empty">Loading…</p>;

  const { merchantId, posId, currency, createdAt } = payment;
  const [verdict, tone] = verdictOf(payment);
  const facts = {
    Transaction: payment.transactionNo,
    Order: payment.orderNo,
    Description: payment.description,
    Merchant: <a href={withQuery('#/merchants', { search: merchantId })}>{merchantId}</a>,
    Terminal: <a href={withQuery('#/terminals', { search: posId })}>{posId}</a>,
    Stage: payment.stage,
    Channel: payment.channel,
    Approval: payment.approvalNo,
    Refunded: payment.refundedAmount > 0 ? money(payment.refundedAmount, currency) : null,
    Deadline: dateAndTime(payment.expiresAt),
    Polls: payment.pollCount.toLocaleString('en'),
    'Till told': payment.resultSeenAt ? dateAndTime(payment.resultSeenAt) : 'Not yet',
  };

  return (
    <>
      <Problem error={error && `${error} What follows may be out of date.`} />
      <header class="row">
        <h1>{money(payment.amount, currency)}</h1>
        <StatusBadge status={payment.status} />
      </header>
      <p class={`notice verdict ${tone}`} role="status">
        {verdict}
      </p>
      <div class="payment">
        <section class="card stack" aria-label="Timeline">
          <h2>Timeline</h2>
          <ol class="timeline">
            {timelineOf(payment).map(({ at, title, details, tone }) => (
              <li data-tone={tone}>
                <b>{title}</b>
                <time dateTime={at}>
                  {dateAndTime(at)} · {elapsed(createdAt, at)}
                </time>
                <span>{details.filter(Boolean).join(' · ')}</span>
              </li>
            ))}
          </ol>
        </section>
        <section class="card stack" aria-label="Details">
          <h2>Details</h2>
          <dl class="facts">
            {Object.entries(facts).map(([name, fact]) => (
              <div>
                <dt>{name}</dt>
                <dd>{fact ?? '–'}</dd>
              </div>
            ))}
          </dl>
        </section>
      </div>
    </>
  );
}

const secondsBetween = (from: string, to: string) => (Date.parse(to) - Date.parse(from)) / 1000;

function elapsed(from: string, to: string): string {
  const seconds = Math.max(0, secondsBetween(from, to));
  if (seconds < 600) return `+${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `+${Math.round(seconds / 60)} min` : `+${Math.round(seconds / 3600)} h`;
}

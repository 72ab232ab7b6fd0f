// Works out what the wallet, the clock and the merchant's server did between a terminal's requests.
import type { Value } from '../frames/profile';
import { hasSucceeded, isRefusal } from '../frames/vocabulary';
import { longId } from '../model/fields';
import type { Stage, Status } from '../model/states';
import { type Payment, type State, stateShownBy } from './payments';
import type { Exchange } from './script';

export type Step =
  | { action: 'create'; amount: number }
  | { action: 'final' | 'cancel' | 'refunds' | 'events'; body?: object };

interface Refund {
  refundNo: string;
  amount: number;
}

const WALLET_STAGES = [
  ['SCANNED', 'scanned'],
  ['AUTHORIZING', 'authorizing'],
] as const;
const USUAL_AMOUNT = 1000;
/** Of those that only make up a version. */
const MAX_INVENTED_REFUNDS = 50;

const sumOf = (refunds: Refund[]) => refunds.reduce((sum, { amount }) => sum + amount, 0);
const earlier = (version: number | undefined, steps: number) => version && version - steps;

/** The steps to take before each of a payment's exchanges, so that it meets the recorded state. */
export function planSteps(payment: Payment): Map<Exchange, Step[]> {
  const planner = new Planner(payment);
  return new Map(
    payment.exchanges.map((exchange, index) => [exchange, planner.plan(exchange, index)]),
  );
}

/** Follows the payment as the replaying gateway should hold it. */
class Planner {
  private steps: Step[] = [];
  private exists = false;
  private status: Status = 'PENDING';
  private stage: Stage = 'ISSUED';
  private version = 1;
  private refundedAmount = 0;
  private openRefunds: Refund[] = [];
  private inventedRefunds = 0;
  private readonly requested = new Set<Value>();
  /** The last state that the capture shows for each refund that was accepted. */
  private readonly refundResults = new Map<Value, Value>();
  private readonly amount: number;
  private readonly approvalNo: string;

  constructor(private readonly payment: Payment) {
    const refunds = payment.exchanges.filter(({ operation }) => operation === 'refund');
    let accepted = 0;
    for (const { asked, answered } of refunds.filter(({ answered }) => hasSucceeded(answered))) {
      if (!this.refundResults.has(asked.refundNo)) accepted += asked.amount as number;
      this.refundResults.set(asked.refundNo, answered.state);
    }
    const wasExceeded = refunds.some(({ answered }) => isRefusal(answered, 'overRefund'));
    this.amount = payment.amount ?? (wasExceeded ? accepted || 1 : accepted + USUAL_AMOUNT);
    this.approvalNo = longId.safeParse(payment.approvalNo).data ?? 'REPLAY';
  }

  plan(exchange: Exchange, index: number): Step[] {
    const { operation, answered } = exchange;
    const shown = stateShownBy(exchange);
    const succeeded = hasSucceeded(answered);
    this.steps = [];
    const isNew = !shown || (shown.status === 'PENDING' && (shown.version ?? 1) === 1);
    if (!this.exists && !(operation === 'create' && succeeded && isNew)) {
      this.steps.push({ action: 'create', amount: this.amount });
    }
    this.exists = true;

    if (operation === 'refund') this.planRefund(exchange, index);
    else if (operation === 'confirm' && succeeded) this.planConfirm(shown);
    else if (operation === 'cancel' && succeeded) this.planCancel(shown);
    else if (shown) this.bring(shown);

    // An unconfirmed approval is kept from a net cancel by a refund that the capture may not show.
    const wouldCancel =
      this.stage === 'APPROVED' && this.refundedAmount + this.openRefunds.length === 0;
    if (operation === 'cancel' && !succeeded && wouldCancel) this.requestRefund(this.invent(1));
    return this.steps;
  }

  private planConfirm(shown: State | undefined): void {
    const changes = this.stage === 'CONFIRMED' ? 0 : 1;
    const version = earlier(shown?.version, changes);
    this.bring({ ...shown, status: 'APPROVED', stage: undefined, version });
    if (changes && this.status === 'APPROVED') this.moveTo('APPROVED', 'CONFIRMED');
  }

  private planCancel(shown: State | undefined): void {
    if (!shown || shown.status === this.status) return;
    const version = earlier(shown.version, 1);
    if (shown.status === 'CANCELED') this.bring({ status: 'PENDING', version });
    else if (this.wasApproved(shown) && this.stage !== 'CONFIRMED' && !shown.refundedAmount) {
      for (const refund of this.openRefunds) this.settle(refund, 'refund_failed');
      this.bring({ status: 'APPROVED', version });
    } else return this.bring(shown);
    this.moveTo(shown.status, 'CLOSED');
  }

  private planRefund({ asked, answered }: Exchange, index: number): void {
    const refund = { refundNo: asked.refundNo as string, amount: asked.amount as number };
    if (isRefusal(answered, 'wrongState')) {
      if (this.status === 'APPROVED') this.bring(this.nextState(index) ?? { status: 'REVERSED' });
      return;
    }
    if (this.status === 'PENDING') {
      this.bring({ status: 'APPROVED', version: this.approvedVersion(index) });
    }
    const isKnown = this.requested.has(refund.refundNo);
    if (isRefusal(answered, 'reused') && !isKnown) {
      this.requestRefund({ ...refund, amount: refund.amount === 1 ? 2 : 1 });
    } else if (isRefusal(answered, 'overRefund') && refund.amount <= this.amountLeft) {
      this.requestRefund(this.invent(this.amountLeft - refund.amount + 1));
    }
    if (!hasSucceeded(answered)) return;

    const isSettled = answered.state === 'SUCCEEDED' || answered.state === 'FAILED';
    if (!isKnown) {
      // It was accepted, so any that would have left no room for it had failed.
      while (refund.amount > this.amountLeft && this.openRefunds[0]) {
        this.settle(this.openRefunds[0], 'refund_failed');
      }
      if (isSettled) this.requestRefund(refund);
      else this.noteRefund(refund);
    }
    const open = this.openRefunds.find(({ refundNo }) => refundNo === refund.refundNo);
    if (open && isSettled) {
      this.settle(open, answered.state === 'FAILED' ? 'refund_failed' : 'refunded');
    }
  }

  private nextState(index: number): State | undefined {
    const { exchanges } = this.payment;
    for (let at = index; at < exchanges.length; at++) {
      const state = stateShownBy(exchanges[at]!);
      if (state) return state;
    }
    return undefined;
  }

  /** A refund's reply shows no version, so it is counted back from the next one that does. */
  private approvedVersion(index: number): number | undefined {
    const next = this.nextState(index);
    if (!next) return undefined;
    const results = [...this.refundResults.values()];
    const counts = (result: Value) =>
      next.status === 'REFUNDED' ? result !== 'FAILED' : result === 'SUCCEEDED';
    const refunds = results.filter(counts).length;
    const others = Number(next.stage === 'CONFIRMED' || next.status === 'REVERSED');
    return earlier(next.version, Math.max(this.stepsAfterApproval(next), refunds + others));
  }

  private wasApproved({ status, version }: State): boolean {
    if (status !== 'REVERSED') return status === 'APPROVED' || status === 'REFUNDED';
    return this.status === 'APPROVED' || (this.payment.approvalNo !== undefined && version !== 2);
  }

  /** The fewest changes that lead from a new approval to this state. */
  private stepsAfterApproval({ status, stage, refundedAmount }: State): number {
    const partlyRefunded = status !== 'REFUNDED' && Boolean(refundedAmount);
    return Number(stage === 'CONFIRMED' || status !== 'APPROVED') + Number(partlyRefunded);
  }

  private bring(target: State): void {
    if (this.status === 'PENDING') this.bringPending(target);
    if (this.status === 'APPROVED' && this.wasApproved(target)) this.bringApproved(target);
  }

  private bringPending(target: State): void {
    const isPending = target.status === 'PENDING';
    const wasApproved = this.wasApproved(target);
    let needed = 1 + (wasApproved ? this.stepsAfterApproval(target) : 0);
    if (isPending) needed = target.stage && target.stage !== this.stage ? 1 : 0;

    // Stages may be skipped, and the version tells how many were not.
    const passed = WALLET_STAGES.findIndex(([stage]) => stage === this.stage) + 1;
    for (const [stage, type] of WALLET_STAGES.slice(passed)) {
      if (isPending && this.stage === target.stage) break;
      if (stage !== target.stage && this.spareVersions(target) <= needed) continue;
      this.play({ type });
      this.moveTo('PENDING', stage);
    }
    if (isPending) return;

    const { approvalNo, amount } = this;
    if (wasApproved) this.play({ type: 'approved', approvalNo, amount });
    else if (target.status === 'CANCELED') this.steps.push({ action: 'cancel' });
    else if (target.status === 'REVERSED') this.play({ type: 'reversed', approvalNo });
    else this.play({ type: target.status.toLowerCase() });
    if (wasApproved) this.moveTo('APPROVED', 'APPROVED');
    else this.moveTo(target.status, 'CLOSED');
  }

  private bringApproved(target: State): void {
    if (target.stage === 'CONFIRMED') this.confirm();
    if (target.status === 'REFUNDED') return this.refundWhole(target);

    const isReversed = target.status === 'REVERSED';
    const amountShort = () => (target.refundedAmount ?? this.amount - 1) - this.refundedAmount;
    const isShort = () =>
      amountShort() > 0 &&
      (target.refundedAmount !== undefined || this.spareVersions(target) > Number(isReversed));
    for (const refund of this.openRefunds) {
      const hasFailed = this.refundResults.get(refund.refundNo) === 'FAILED';
      if (isShort() && !hasFailed && refund.amount <= amountShort()) {
        this.settle(refund, 'refunded');
      }
    }
    if (target.refundedAmount !== undefined && isShort()) this.refundUnseen(amountShort());
    if (isReversed && this.spareVersions(target) > 1) this.confirm();
    while (isShort() && this.mayInvent) this.refundUnseen(1);
    if (!isReversed) return;
    this.play({ type: 'reversed', approvalNo: this.approvalNo });
    this.openRefunds = [];
    this.moveTo('REVERSED', 'CLOSED');
  }

  private refundWhole(target: State): void {
    for (const refund of this.openRefunds) {
      if (this.refundResults.get(refund.refundNo) === 'FAILED') {
        this.settle(refund, 'refund_failed');
      }
    }
    const hasSpare = () =>
      this.spareVersions(target) > this.openRefunds.length + Number(this.amountLeft > 0);
    if (hasSpare()) this.confirm();
    while (hasSpare() && this.mayInvent) this.refundUnseen(1);
    for (const refund of this.openRefunds) this.settle(refund, 'refunded');
    if (this.amountLeft > 0) this.refundUnseen(this.amountLeft);
  }

  private spareVersions({ version }: State): number {
    return version === undefined ? 0 : version - this.version;
  }

  private get amountLeft(): number {
    return this.amount - this.refundedAmount - sumOf(this.openRefunds);
  }

  private get mayInvent(): boolean {
    return this.amountLeft > 1 && this.inventedRefunds < MAX_INVENTED_REFUNDS;
  }

  private confirm(): void {
    if (this.stage !== 'APPROVED') return;
    this.steps.push({ action: 'final' });
    this.moveTo('APPROVED', 'CONFIRMED');
  }

  private invent(amount: number): Refund {
    return { refundNo: `REPLAY-${++this.inventedRefunds}`, amount };
  }

  private refundUnseen(amount: number): void {
    const refund = this.invent(amount);
    this.requestRefund(refund);
    this.settle(refund, 'refunded');
  }

  private requestRefund(refund: Refund): void {
    this.steps.push({ action: 'refunds', body: refund });
    this.noteRefund(refund);
  }

  private noteRefund(refund: Refund): void {
    this.requested.add(refund.refundNo);
    // The gateway takes no refund for a payment in any other state, whatever the capture says.
    if (this.status === 'APPROVED' && refund.amount <= this.amountLeft) {
      this.openRefunds.push(refund);
    }
  }

  private settle(refund: Refund, type: 'refunded' | 'refund_failed'): void {
    this.play({ type, refundNo: refund.refundNo });
    this.openRefunds = this.openRefunds.filter((other) => other !== refund);
    if (type === 'refund_failed') return;
    this.refundedAmount += refund.amount;
    if (this.refundedAmount === this.amount) this.moveTo('REFUNDED', 'CLOSED');
    else this.moveTo('APPROVED', this.stage);
  }

  private play(event: object): void {
    this.steps.push({ action: 'events', body: event });
  }

  private moveTo(status: Status, stage: Stage): void {
    Object.assign(this, { status, stage, version: this.version + 1 });
  }
}

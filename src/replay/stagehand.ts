import type { Codec } from '../frames/codec';
import { digitsIn } from '../frames/profile';
import { isBarred, type Payment } from './payments';
import { planSteps, type Step } from './plan';
import { type Login, randomDigits, type SandboxApi } from './sandbox-api';
import type { Exchange } from './script';
import { type Cast, findTerminals } from './terminals';
import type { Names, Numbers } from './translation';

/** The longest stand-in, up to twelve digits, that every request's field of this name can hold. */
export function aliasLengthOf({ profile }: Codec, name: string): number {
  const fields = [...profile.messages.values()].flatMap(({ request }) => request);
  const widths = fields.filter((field) => field.name === name).map(digitsIn);
  return Math.min(12, ...widths);
}

/** Makes a sandbox ready for each request: its terminal exists, and its payment is in its state. */
export class Stagehand {
  readonly notes = new Set<string>();
  private readonly cast: Cast;
  private readonly steps = new Map<Exchange, Step[]>();
  private readonly logins = new Map<string, Promise<Login>>();
  private readonly orderNos = new Map<Payment, string>();

  constructor(
    private readonly api: SandboxApi,
    private readonly codec: Codec,
    private readonly numbers: Numbers,
    exchanges: Exchange[],
    payments: Iterable<Payment>,
  ) {
    this.cast = findTerminals(exchanges);
    for (const payment of payments) {
      for (const [exchange, steps] of planSteps(payment)) this.steps.set(exchange, steps);
    }
  }

  async prepare(exchange: Exchange, payment: Payment | undefined): Promise<Names> {
    const { posId = '', asked } = exchange;
    if (this.cast.turnedAway.has(exchange)) return { posId: this.alias('posId') };
    const login = await this.loginOf(posId);
    if (login && isBarred(exchange)) {
      await this.api.asTerminal(
        login,
        `/orders/${encodeURIComponent(String(asked.orderNo))}/cancel`,
      );
    }
    const steps = this.steps.get(exchange);
    const owner = payment && (await this.loginOf(payment.posId));
    if (!steps || !owner) return { ...login };

    for (const step of steps) {
      const answer = await this.take(step, payment, owner);
      if (!answer || answer.status < 300) continue;
      const name = payment.transactionNo ?? payment.orderNo;
      this.notes.add(`The payment ${name} could not be set up: ${answer.body.detail}`);
    }
    return { ...login, orderNo: payment.reusesOrderNo ? this.orderNoOf(payment) : undefined };
  }

  private async take(step: Step, payment: Payment, owner: Login) {
    const { api, numbers } = this;
    if (step.action === 'create') {
      const description = payment.creation ? payment.creation.asked.description : 'Replay';
      const order = { orderNo: this.orderNoOf(payment), amount: step.amount, description };
      const answer = await api.asTerminal(owner, '/payments', order);
      numbers.learn(payment, answer.body.transactionNo);
      return answer;
    }
    // Its creation went wrong, which has been reported.
    const transactionNo = numbers.of(payment);
    if (!transactionNo) return undefined;
    return step.action === 'events'
      ? api.asWallet(owner, transactionNo, step.body)
      : api.asTerminal(owner, `/payments/${transactionNo}/${step.action}`, step.body);
  }

  /** An order number is free again after an hour, which a replay does not wait for. */
  private orderNoOf(payment: Payment): string {
    if (payment.orderNo && !payment.reusesOrderNo) return payment.orderNo;
    if (!this.orderNos.has(payment)) this.orderNos.set(payment, this.alias('orderNo'));
    return this.orderNos.get(payment)!;
  }

  private loginOf(posId: string): Promise<Login> | undefined {
    const terminal = this.cast.terminals.get(posId);
    if (terminal && !this.logins.has(posId)) {
      this.logins.set(posId, this.api.enrol(terminal, aliasLengthOf(this.codec, 'posId')));
    }
    return this.logins.get(posId);
  }

  private alias(name: string): string {
    return randomDigits(aliasLengthOf(this.codec, name));
  }
}

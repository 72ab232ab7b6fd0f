import { setTimeout as sleep } from 'node:timers/promises';
import { type Answer, type Credentials, isWorthRepeating, type Link, type Request } from './link';

export interface Terminal extends Credentials {
  /** The payment that it polls; with none, its turns go to the next terminal. */
  transactionNo?: string;
  /** Hears the answers to its polls. */
  onPoll?: (answer: Answer) => void;
}

/** Times are `performance.now()`. */
export interface Exchange {
  terminal: Terminal;
  request: Request;
  answer: Answer;
  link: Link;
  /** When it should have been sent. Latency counts from here, so that a stall hides nothing. */
  dueAtMs: number;
  sentAtMs: number;
  answeredAtMs: number;
}

interface Pace {
  perSecond: number;
  /** By default, until the signal. */
  seconds?: number;
  signal?: AbortSignal;
  /** How often the polls that are due are sent. A longer tick is cheaper, and adds to latency. */
  tickMs?: number;
  /** With this many unanswered, a poll is reported as `NOT_SENT`. It bounds the fleet's memory. */
  maxInFlight?: number;
}

export const NOT_SENT: Answer = { code: 'not sent: too many unanswered', fields: {} };
const REPEAT_AFTER_MS = 250;

/** Simulated terminals. They poll at a fixed rate, however slowly the answers come. */
export class Fleet {
  private nextTerminal = 0;
  private pollsInFlight = 0;

  constructor(
    readonly terminals: Terminal[],
    /** Each request takes one, as through a load balancer. The list may be changed at any time. */
    public links: Link[],
    private readonly observe: (exchange: Exchange) => void,
  ) {}

  send(terminal: Terminal, request: Request, link = this.nextLink()): Promise<Answer> {
    return this.exchange(terminal, request, link, performance.now());
  }

  /** Repeats a request, as a till does, until it has a real answer or the signal comes. */
  async persist(terminal: Terminal, request: Request, signal?: AbortSignal): Promise<Answer> {
    for (; ; await sleep(REPEAT_AFTER_MS)) {
      const answer = await this.send(terminal, request);
      if (!isWorthRepeating(answer) || signal?.aborted) return answer;
    }
  }

  /** Resolves once the last poll has been answered or has timed out. */
  async poll(pace: Pace): Promise<void> {
    const { perSecond, seconds = Infinity, signal, tickMs = 1, maxInFlight = 10_000 } = pace;
    const startMs = performance.now();
    const total = perSecond * seconds;
    for (let sent = 0; sent < total && !signal?.aborted; await sleep(tickMs)) {
      const due = Math.min(((performance.now() - startMs) * perSecond) / 1000, total);
      for (; sent < due; sent++) this.pollOnce(startMs + (sent * 1000) / perSecond, maxInFlight);
    }
    while (this.pollsInFlight > 0) await sleep(10);
  }

  private pollOnce(dueAtMs: number, maxInFlight: number): void {
    const terminal = this.nextPoller();
    if (!terminal) return;
    const request: Request = { operation: 'lookUp', transactionNo: terminal.transactionNo! };
    const link = this.nextLink();
    if (this.pollsInFlight >= maxInFlight) {
      const times = { dueAtMs, sentAtMs: dueAtMs, answeredAtMs: performance.now() };
      return this.observe({ terminal, request, answer: NOT_SENT, link, ...times });
    }
    this.pollsInFlight++;
    void this.exchange(terminal, request, link, dueAtMs).then((answer) => {
      this.pollsInFlight--;
      terminal.onPoll?.(answer);
    });
  }

  private exchange(terminal: Terminal, request: Request, link: Link, dueAtMs: number) {
    const sentAtMs = performance.now();
    return link.send(terminal, request).then((answer) => {
      const answeredAtMs = performance.now();
      this.observe({ terminal, request, answer, link, dueAtMs, sentAtMs, answeredAtMs });
      return answer;
    });
  }

  private nextPoller(): Terminal | undefined {
    const { terminals } = this;
    for (let tries = 0; tries < terminals.length; tries++) {
      const terminal = terminals[this.nextTerminal++ % terminals.length]!;
      if (terminal.transactionNo) return terminal;
    }
    return undefined;
  }

  /** At random: in turn, a terminal could fall into step with one link and never meet the others. */
  private nextLink(): Link {
    return this.links[Math.floor(Math.random() * this.links.length)]!;
  }
}

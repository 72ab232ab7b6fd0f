import winston from 'winston';
import { Refusal, tryAgain } from '../model/refusal';
import { TokenBucket } from './token-bucket';

export type LogLevel = 'error' | 'warn' | 'info';
type Fields = Record<string, unknown>;

/** Callers can provoke lines, and must not be able to fill the disk with them. */
const LINES_PER_SECOND = 200;

const { combine, timestamp, json, colorize, printf } = winston.format;

const readable = printf(({ timestamp, level, message, ...fields }) => {
  const details = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return [String(timestamp), level, String(message), ...details].join(' ');
});

/** JSON lines on standard output; readable ones on a terminal. */
export class Log {
  private readonly winston: winston.Logger;
  private readonly budgets = new Map<string, { bucket: TokenBucket; dropped: number }>();

  /** `aside` is for a command whose standard output is its result. */
  constructor(level: LogLevel, aside = false) {
    // Payments go on if whatever reads the log goes away.
    process.stdout.on('error', () => {});
    this.winston = winston.createLogger({
      level,
      format: process.stdout.isTTY
        ? combine(timestamp({ format: 'HH:mm:ss' }), colorize(), readable)
        : combine(timestamp(), json()),
      transports: [
        new winston.transports.Console({ stderrLevels: aside ? ['error', 'warn', 'info'] : [] }),
      ],
    });
  }

  info(message: string, fields?: Fields): void {
    this.write('info', message, fields);
  }

  warn(message: string, fields?: Fields): void {
    this.write('warn', message, fields);
  }

  error(message: string, fields?: Fields): void {
    this.write('error', message, fields);
  }

  /** What to tell the caller of a failed request. Anything unforeseen is logged, not shown. */
  refusalFor(error: unknown, fields?: Fields): Refusal {
    if (error instanceof Refusal) return error;
    this.error('A request failed', {
      ...fields,
      cause: error instanceof Error ? error.stack : String(error),
    });
    return tryAgain();
  }

  /** `message` is a constant: each has a budget of its own, so one flood hides nothing else. */
  private write(level: LogLevel, message: string, fields?: Fields): void {
    let budget = this.budgets.get(message);
    if (!budget) {
      budget = { bucket: new TokenBucket(), dropped: 0 };
      this.budgets.set(message, budget);
    }
    if (!budget.bucket.take(LINES_PER_SECOND, performance.now())) {
      budget.dropped += 1;
      return;
    }
    const dropped = budget.dropped > 0 ? { similarDropped: budget.dropped } : {};
    budget.dropped = 0;
    this.winston.log({ level, message, ...fields, ...dropped });
  }
}

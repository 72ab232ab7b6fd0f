// A sandbox as replay drives it, wholly through its admin port.
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { reasonOf, StartFailure } from '../runtime/failure';
import type { Terminal } from './terminals';

const TIMEOUT_MS = 30_000;
const RETRY_MS = 200;
/** Behind a port forward, our address as the sandbox sees it cannot be known. */
const ANY_ADDRESS = ['0.0.0.0/0', '::/0'];
const ALIAS_TRIES = 20;

export interface Login {
  posId: string;
  key: string;
}

interface Answer {
  status: number;
  body: Record<string, string | undefined>;
}

/** Digits fit any field. */
export const randomDigits = (count: number) =>
  Array.from({ length: count }, (_, index) => randomInt(index === 0 ? 1 : 0, 10)).join('');

export class SandboxApi {
  /** By currency. */
  private readonly merchants = new Map<string, Promise<string>>();

  constructor(
    private readonly url: string,
    private readonly adminKey: string,
  ) {}

  async mode(): Promise<string | undefined> {
    return this.require(await this.call('GET', '/admin/v1/status', this.adminKey)).mode;
  }

  /** Under its recorded id if that is free. Terminals that exist already are never touched. */
  async enrol(terminal: Terminal, aliasLength: number): Promise<Login> {
    const { currency = 'KRW', byNetwork, networkWrites } = terminal;
    if (!this.merchants.has(currency)) this.merchants.set(currency, this.addMerchant(currency));
    const path = `/admin/v1/merchants/${await this.merchants.get(currency)}/terminals`;
    const networks = byNetwork ? ANY_ADDRESS : [];
    for (let tries = 1, { posId } = terminal; ; tries++, posId = randomDigits(aliasLength)) {
      const answer = await this.call('POST', path, this.adminKey, {
        posId,
        networks,
        networkWrites,
      });
      if ([400, 409].includes(answer.status) && tries < ALIAS_TRIES) continue;
      return { posId, key: this.require(answer).key! };
    }
  }

  /** `path` follows the terminal's own. */
  asTerminal({ posId, key }: Login, path: string, body?: object): Promise<Answer> {
    return this.call('POST', `/sandbox/v1/pos/${posId}${path}`, key, body);
  }

  asWallet({ key }: Login, transactionNo: string, event?: object): Promise<Answer> {
    return this.call('POST', `/sandbox/payments/${transactionNo}/events`, key, event);
  }

  /** Disables what was enrolled, since some of it is open to any address. */
  async retire(): Promise<void> {
    const merchants = await Promise.allSettled(this.merchants.values());
    this.merchants.clear();
    for (const merchant of merchants.filter((result) => result.status === 'fulfilled')) {
      const path = `/admin/v1/merchants/${merchant.value}`;
      await this.call('PATCH', path, this.adminKey, { disabled: true });
    }
  }

  private async addMerchant(currency: string): Promise<string> {
    const merchantId = `replay-${randomDigits(9)}`;
    const merchant = { merchantId, name: 'Replay', channels: ['manual'], currency };
    this.require(await this.call('POST', '/admin/v1/merchants', this.adminKey, merchant));
    return merchantId;
  }

  private require({ status, body }: Answer): Answer['body'] {
    if (status < 300) return body;
    throw new StartFailure(
      `${this.url} answered ${status}: ${body.detail ?? 'is it the admin port?'}`,
    );
  }

  private async call(method: string, path: string, key: string, body?: object): Promise<Answer> {
    const request = {
      method,
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    } as const;
    try {
      for (; ; await sleep(RETRY_MS)) {
        const response = await fetch(this.url + path, request);
        const answer = { status: response.status, body: (await response.json()) as Answer['body'] };
        if (answer.status !== 429 && answer.status !== 503) return answer;
      }
    } catch (error) {
      const reason =
        error instanceof SyntaxError
          ? 'its answer is not JSON'
          : reasonOf((error as Error).cause ?? error);
      throw new StartFailure(`The admin port ${this.url} cannot be used: ${reason}`);
    }
  }
}

import { randomBytes } from 'node:crypto';
import { chunksOf } from '../runtime/chunks';
import { reasonOf, StartFailure } from '../runtime/failure';
import type { Credentials } from './link';

const TIMEOUT_MS = 30_000;
const ENROLLED_AT_ONCE = 8;

interface Counters {
  cachePolls: number;
  ledgerPolls: number;
  redisFailures: number;
}

/** What a load test needs of a node's admin port. */
export class AdminClient {
  private readonly base: string;

  constructor(
    url: URL,
    private readonly key: string,
  ) {
    this.base = url.origin + url.pathname.replace(/\/$/, '');
  }

  async isSandbox(): Promise<boolean> {
    return (await this.call<{ mode?: string }>('GET', '/status')).mode === 'sandbox';
  }

  /** Returns its secret. */
  async addChannel(channelId: string, notifyUrl: string): Promise<string> {
    const channel = { channelId, name: channelId, notifyUrl };
    return (await this.call<{ secret: string }>('POST', '/channels', channel)).secret;
  }

  /** A merchant of the test's own, so that no real one's figures change. */
  async addMerchant(channels: string[]): Promise<string> {
    const merchantId = `load-${randomBytes(3).toString('hex')}`;
    await this.call('POST', '/merchants', { merchantId, name: 'Load test', channels });
    return merchantId;
  }

  async addTerminals(merchantId: string, count: number): Promise<Credentials[]> {
    const path = `/merchants/${merchantId}/terminals`;
    const enrol = async (posId: string) => {
      return { posId, key: (await this.call<{ key: string }>('POST', path, { posId })).key };
    };
    const posIds = Array.from(
      { length: count },
      (_, index) => merchantId + String(index).padStart(5, '0'),
    );
    const terminals = [];
    for (const chunk of chunksOf(posIds, ENROLLED_AT_ONCE)) {
      terminals.push(...(await Promise.all(chunk.map(enrol))));
    }
    return terminals;
  }

  async disableMerchant(merchantId: string): Promise<void> {
    await this.call('PATCH', `/merchants/${merchantId}`, { disabled: true });
  }

  async counters(): Promise<Counters> {
    const lines = (await (await this.fetch('GET', '/metrics')).text()).split('\n');
    const sumOf = (series: RegExp) =>
      lines
        .filter((line) => series.test(line))
        .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
    return {
      cachePolls: sumOf(/^tillgate_polls_total\{.*source="cache"/),
      ledgerPolls: sumOf(/^tillgate_polls_total\{.*source="ledger"/),
      redisFailures: sumOf(/^tillgate_cache_failures_total/),
    };
  }

  private async call<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await this.fetch(method, `/admin/v1${path}`, body);
    const answer = (await response.json().catch(() => null)) as (T & { detail?: string }) | null;
    if (response.ok && answer) return answer;
    if (response.status === 401) throw new StartFailure(`${this.base} refused the admin key.`);
    const isForeign = !answer || path === '/status';
    throw new StartFailure(
      `${this.base} answered ${method} /admin/v1${path} with ${response.status}. ` +
        (isForeign ? "Is --admin a gateway's admin port?" : (answer.detail ?? '')),
    );
  }

  private fetch(method: string, path: string, body?: object): Promise<Response> {
    return fetch(this.base + path, {
      method,
      headers: { Authorization: `Bearer ${this.key}`, 'Content-Type': 'application/json' },
      body: body && JSON.stringify(body),
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error: Error) => {
      throw new StartFailure(`Cannot reach ${this.base}: ${reasonOf(error.cause ?? error)}`);
    });
  }
}

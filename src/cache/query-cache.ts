import { randomBytes, randomInt } from 'node:crypto';
import type { Metrics } from '../runtime/metrics';
import { CURSOR_KEY, MAX_LAG_MS, type Scope, scopeKeyOf } from './formats';
import type { Replica } from './replica';

const TTL_MS = 60_000;
const JITTER_MS = [1000, 10_001] as const;
/** A token's end only costs its entries a miss. */
const TOKEN_TTL_MS = 600_000;

/**
 * Answers to merchants' questions. An entry is stamped with the cursor's generation and its
 * scope's token as they were *before* its load, and counts only while both stand. The relay deletes
 * the token of each scope that changed, and no token is ever made twice. So one deletion drops every
 * filter and page, and a slow load stores an entry that is already dead.
 */
export class QueryCache {
  private readonly loading = new Map<string, Promise<string>>();
  private readonly counts = { hit: 0, miss: 0, shared: 0, bypass: 0 };

  constructor(
    private readonly replica: Replica | undefined,
    metrics: Metrics,
  ) {
    metrics.counter('query_cache_total', 'Lists and totals that may be cached.', ['result'], () =>
      Object.entries(this.counts).map(([result, count]) => [{ result }, count]),
    );
  }

  /** `question` holds every dimension. Only `load` can fail: without Redis, it answers. */
  async answer(scope: Scope, question: object, load: () => Promise<string>): Promise<string> {
    const key = `tillgate:query:${scope.merchantId}:${JSON.stringify(question)}`;
    const { stamp, entry } = (await this.read(scope, key)) ?? {};
    if (!stamp) {
      this.counts.bypass += 1;
      return load();
    }
    if (entry?.startsWith(stamp)) {
      this.counts.hit += 1;
      return entry.slice(stamp.length);
    }

    // A load under the same stamp is as good as its entry would be.
    const loadId = stamp + key;
    let answer = this.loading.get(loadId);
    this.counts[answer ? 'shared' : 'miss'] += 1;
    if (!answer) {
      answer = this.loadAndStore(key, stamp, load).finally(() => this.loading.delete(loadId));
      this.loading.set(loadId, answer);
    }
    return answer;
  }

  private async read(scope: Scope, key: string) {
    const { replica } = this;
    if (!replica || replica.connection.breakerOpen) return undefined;
    const scopeKey = scopeKeyOf(scope);
    const values = await replica.connection.call((redis) => redis.mget(CURSOR_KEY, scopeKey, key));
    if (!values) return undefined;

    const [cursorText, heldToken, entry] = values;
    replica.observe(cursorText);
    const cursor = replica.cursorWithin(MAX_LAG_MS);
    const token = cursor && (heldToken ?? (await claimToken(replica, scopeKey)));
    return token ? { stamp: `${cursor.generation} ${token} `, entry } : undefined;
  }

  private async loadAndStore(key: string, stamp: string, load: () => Promise<string>) {
    const { clock, connection } = this.replica!;
    // From before the load, so that no figure outlives its TTL by the load's length.
    const expiresAtMs = Math.floor(clock.nowMs()) + TTL_MS + randomInt(...JITTER_MS);
    const answer = await load();
    if (!connection.breakerOpen) {
      await connection.call((redis) => redis.set(key, stamp + answer, 'PXAT', expiresAtMs));
    }
    return answer;
  }
}

/** Ours, or that of whoever was quicker. */
function claimToken({ connection }: Replica, scopeKey: string) {
  const ours = randomBytes(9).toString('base64url');
  return connection.call(
    async (redis) => (await redis.set(scopeKey, ours, 'PX', TOKEN_TTL_MS, 'NX', 'GET')) ?? ours,
  );
}

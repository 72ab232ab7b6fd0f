/** Allows a steady rate, in bursts of up to one second's worth. */
export class TokenBucket {
  /** One number, since a node keeps a bucket for every terminal. */
  private fullAtMs = -Infinity;

  take(perSecond: number, nowMs: number): boolean {
    const owedMs = Math.max(0, this.fullAtMs - nowMs) + 1000 / perSecond;
    if (owedMs > 1000) return false;
    this.fullAtMs = nowMs + owedMs;
    return true;
  }
}

/** Allows a steady rate, in bursts of up to one second's worth. */
export class TokenBucket {
  private spent = 0;
  private spentAtMs = 0;

  take(perSecond: number, nowMs: number): boolean {
    const spent = Math.max(0, this.spent - ((nowMs - this.spentAtMs) * perSecond) / 1000);
    if (spent + 1 > perSecond) return false;
    this.spent = spent + 1;
    this.spentAtMs = nowMs;
    return true;
  }
}

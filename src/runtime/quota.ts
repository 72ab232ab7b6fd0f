import { Refusal } from '../model/refusal';

/** Bounds how much each holder has under way at once. */
export class Quota {
  private readonly held = new Map<string, number>();

  constructor(
    private readonly max: number,
    private readonly detail: string,
  ) {}

  /** Returns a function that gives the place back, to be called once. */
  claim(holder: string): () => void {
    const held = this.held.get(holder) ?? 0;
    if (held >= this.max) throw new Refusal('tooMany', this.detail);
    this.held.set(holder, held + 1);
    return () => {
      const left = this.held.get(holder)! - 1;
      if (left === 0) this.held.delete(holder);
      else this.held.set(holder, left);
    };
  }
}

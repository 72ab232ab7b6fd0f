import type { Decoded } from '../frames/codec';
import type { Peer } from '../merchants/access';
import type { Snapshot } from '../model/payment';
import type { Presence } from '../polling/presence';
import type { Replies } from './replies';

/** What a turn needs of its connection. */
export interface Asker {
  readonly peer: Peer;
  readonly listener: { replies: Replies };
  presence(): Presence;
  answered(turn: Turn): void;
}

/** One request's place in the order of replies, and the receiver of its outcome. */
export class Turn {
  next: Turn | undefined;
  readonly isWait: boolean;

  constructor(
    readonly asker: Asker,
    /** Absent for a keep-alive. */
    readonly request: Decoded | undefined,
    public reply: string | undefined,
  ) {
    this.isWait = request?.message?.operation === 'wait';
  }

  resolve(snapshot: Snapshot): void {
    if (this.reply !== undefined) return;
    try {
      this.reply = this.asker.listener.replies.ofSnapshot(this.request!, snapshot);
    } catch (error) {
      return this.reject(error);
    }
    this.asker.answered(this);
  }

  presence(): Presence {
    return this.asker.presence();
  }

  resolveWith(values: object): void {
    try {
      this.reply = this.asker.listener.replies.ofValues(this.request!, values);
    } catch (error) {
      return this.reject(error);
    }
    this.asker.answered(this);
  }

  /** A batch that fails rejects all its polls, even those that it has answered. */
  reject(error: unknown): void {
    if (this.reply !== undefined) return;
    const { asker } = this;
    this.reply = asker.listener.replies.ofFailure(this.request!, error, asker.peer.address);
    asker.answered(this);
  }
}

import { ACK, ENQ, EOT, NAK } from '../frames/bytes';
import { type Conversation, hasControlBytes } from '../frames/profile';
import type { CloseReason } from './roster';

/** What a handshake needs of its connection. */
export interface Wire {
  send(bytes: string): void;
  /** Closes once all is answered. */
  finish(): void;
  drop(reason: CloseReason): void;
}

/** The gateway's side of a conversation that is more than a reply for each request. */
export class Handshake {
  /** The latest request, until it is answered. */
  private unanswered: string | undefined;
  private working = 0;
  private lastReply = '';
  private acksDue = 0;
  private timesSent = 0;
  private waitedSeconds = 0;
  private damagedInARow = 0;

  constructor(
    private readonly conversation: Conversation,
    private readonly wire: Wire,
  ) {
    if (conversation.greeting) wire.send(conversation.greeting);
  }

  get awaitsAck(): boolean {
    return this.acksDue > 0;
  }

  /**
   * Whether to act on this request. A repeat of one that is under way is only acknowledged. A later
   * repeat is answered afresh, as every operation recognises its own repeats.
   */
  takeRequest(frame: string): boolean {
    if (this.conversation.acknowledge) this.wire.send(ACK);
    this.damagedInARow = 0;
    if (frame === this.unanswered && hasControlBytes(this.conversation)) return false;
    // The terminal has given up on the last reply, or has moved on.
    this.acksDue = 0;
    this.unanswered = frame;
    this.working += 1;
    return true;
  }

  takeDamaged(): void {
    this.wire.send(NAK);
    if (++this.damagedInARow >= this.conversation.tries) this.wire.drop('damaged');
  }

  takeControl(byte: string): void {
    const { acknowledge, replyAcks } = this.conversation;
    if (byte === ENQ && acknowledge) this.wire.send(ACK);
    if (this.acksDue === 0) return;
    if (byte === NAK) this.resend();
    else if (byte === ACK && --this.acksDue % replyAcks === 0) this.endExchange();
    else if (byte === EOT) {
      this.acksDue = 0;
      if (this.conversation.oneRequest) this.wire.finish();
    }
  }

  reply(frame: string): void {
    const { replyAcks } = this.conversation;
    if (--this.working === 0) this.unanswered = undefined;
    this.lastReply = frame;
    this.acksDue += replyAcks;
    this.timesSent = 1;
    this.waitedSeconds = 0;
    this.wire.send(frame);
    if (replyAcks === 0) this.endExchange();
  }

  everySecond(): void {
    if (this.acksDue > 0 && ++this.waitedSeconds > this.conversation.ackSeconds) this.resend();
  }

  private resend(): void {
    const { tries, replyAcks } = this.conversation;
    // No farewell: to a terminal it means that its reply is known to have arrived.
    if (++this.timesSent > tries) return this.wire.drop('unacknowledged');
    this.acksDue = replyAcks;
    this.waitedSeconds = 0;
    this.wire.send(this.lastReply);
  }

  private endExchange(): void {
    const { farewell, oneRequest } = this.conversation;
    if (farewell) this.wire.send(farewell);
    if (oneRequest) this.wire.finish();
  }
}

import type { LedgerClock } from '../ledger/clock';
import { parse, shortId } from '../model/fields';
import { Refusal, type RefusalKind, tryAgain } from '../model/refusal';
import type { Directory } from './directory';
import { type Credential, isValidAt, type KnownTerminal } from './keyring';
import { type Address, isWithin } from './networks';

/** What a TCP connection has proved: where it comes from, and the terminals that signed on. */
export class Peer {
  constructor(
    readonly address: Address | undefined,
    readonly signedOn = new Map<string, Credential>(),
    /** When the request arrived, if it has had to wait: it need see no newer keys than that. */
    readonly askedAtMs?: number,
  ) {}

  /** This peer, for a request that will be handled later. */
  asOfNow(): Peer {
    return new Peer(this.address, this.signedOn, performance.now());
  }
}

/** A bearer key ('' if none was sent), or a connection. */
export type Caller = string | Peer;

/** A terminal's network alone allows the basic requests; the rest need `networkWrites` too. */
export type Need = 'basic' | 'write';

const DETAILS = {
  unauthenticated: 'The key or sign-on is missing, wrong or disabled.',
  noTerminal: 'There is no such terminal for this key.',
  tooMany: 'This terminal has sent too many requests in the last second.',
  tryAgain: tryAgain().message,
} satisfies Partial<Record<RefusalKind, string>>;

type Denial = keyof typeof DETAILS;

export const denial = (kind: Denial) => new Refusal(kind, DETAILS[kind]);

/** Decides who may speak for a terminal, and how often. */
export class Access {
  constructor(
    private readonly directory: Directory,
    private readonly clock: LedgerClock,
    private readonly rateLimit: number,
  ) {}

  /** For the poll path: no promise and no reason. If it gives nothing, ask `admit`. */
  admitNow(caller: Caller, posId: string, need: Need): KnownTerminal | undefined {
    const verdict = this.judge(caller, posId, need);
    return typeof verdict === 'string' ? undefined : verdict;
  }

  async admit(caller: Caller, posId: string, need: Need): Promise<KnownTerminal> {
    let verdict = this.judge(caller, posId, need);
    if (typeof verdict === 'string' && verdict !== 'tooMany' && caller !== '') {
      // The key or terminal may have been made on another node a moment ago.
      const arrival =
        caller instanceof Peer && verdict !== 'tryAgain' ? caller.askedAtMs : undefined;
      await this.directory.catchUp(arrival);
      verdict = this.judge(caller, posId, need);
    }
    if (typeof verdict !== 'string') return verdict;
    if (verdict === 'noTerminal' || caller instanceof Peer) parse(shortId, posId, 'posId');
    throw denial(verdict);
  }

  /** The terminals whose frames are to be logged. */
  get traced(): ReadonlySet<string> {
    return this.directory.traced;
  }

  /** Whether the caller may speak for this terminal. It costs no request. */
  allows(caller: Caller, posId: string): boolean {
    return typeof this.authorize(caller, posId, 'basic', performance.now()) !== 'string';
  }

  /** Throws if a caller who was admitted has since lost the right. It costs no request. */
  confirm(caller: Caller, posId: string): void {
    const verdict = this.authorize(caller, posId, 'basic', performance.now());
    if (typeof verdict === 'string') throw denial(verdict);
  }

  /** For requests that name no terminal: whose key this is. */
  async identify(key: string, askedAtMs?: number): Promise<Credential> {
    const find = () => {
      const credential = this.directory.keyring.find(key);
      if (!credential || !isValidAt(credential, this.clock.nowMs())) return undefined;
      return credential.merchant.disabled || credential.terminal?.disabled ? undefined : credential;
    };
    const isSettled = key === '' || (find() && this.directory.isFresh(performance.now()));
    if (!isSettled) await this.directory.catchUp(askedAtMs);
    const credential = find();
    if (!credential) throw denial('unauthenticated');
    return credential;
  }

  /** Only a terminal's own key signs it on, and a failure does not say what was wrong. */
  async signOn(peer: Peer, posId: string, key: string): Promise<void> {
    parse(shortId, posId, 'posId');
    const credential = await this.identify(key, peer.askedAtMs);
    const { terminal } = credential;
    if (terminal?.posId !== posId) throw denial('unauthenticated');
    await this.admit(key, posId, 'basic');
    peer.signedOn.set(terminal.posId, credential);
  }

  private judge(caller: Caller, posId: string, need: Need): KnownTerminal | Denial {
    const monotonicMs = performance.now();
    const verdict = this.authorize(caller, posId, need, monotonicMs);
    if (typeof verdict === 'string') return verdict;
    return verdict.requests.take(this.rateLimit, monotonicMs) ? verdict : 'tooMany';
  }

  private authorize(
    caller: Caller,
    posId: string,
    need: Need,
    monotonicMs: number,
  ): KnownTerminal | Denial {
    const nowMs = this.clock.nowMs(monotonicMs);
    const terminal =
      typeof caller === 'string'
        ? this.byKey(caller, posId, nowMs)
        : this.byPeer(caller, posId, need, nowMs);
    if (typeof terminal === 'string') return terminal;
    if (terminal.disabled || terminal.merchant.disabled) return 'unauthenticated';
    return this.directory.isFresh(monotonicMs) ? terminal : 'tryAgain';
  }

  private byKey(key: string, posId: string, nowMs: number): KnownTerminal | Denial {
    const credential = this.directory.keyring.find(key);
    if (!credential || !isValidAt(credential, nowMs)) return 'unauthenticated';
    const { merchant, terminal: own } = credential;
    if (own?.posId === posId) return own;
    if (merchant.disabled || own?.disabled) return 'unauthenticated';
    const terminal = own ? undefined : this.directory.terminals.get(posId);
    return terminal?.merchant === merchant ? terminal : 'noTerminal';
  }

  private byPeer(peer: Peer, posId: string, need: Need, nowMs: number): KnownTerminal | Denial {
    const credential = peer.signedOn.get(posId);
    if (credential && isValidAt(credential, nowMs)) return credential.terminal!;
    const terminal = this.directory.terminals.get(posId);
    if (!terminal || !peer.address || !isWithin(peer.address, terminal.networks)) {
      return 'unauthenticated';
    }
    return need === 'basic' || terminal.networkWrites ? terminal : 'unauthenticated';
  }
}

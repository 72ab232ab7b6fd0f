// What a capture tells of its terminals: which must exist, and how each was let in.
import type { Operation } from '../frames/profile';
import { hasSucceeded, isRefusal } from '../frames/vocabulary';
import { shortId } from '../model/fields';
import type { Exchange } from './script';

export interface Terminal {
  posId: string;
  currency?: string;
  /** It was answered without signing on, so the gateway must have known its address. */
  byNetwork: boolean;
  networkWrites: boolean;
}

const NEED_NETWORK_WRITES: Operation[] = ['create', 'cancel', 'refund'];

export interface Cast {
  terminals: Map<string, Terminal>;
  /** Refused for a reason that the capture does not show, such as a disabled terminal. */
  turnedAway: Set<Exchange>;
}

export function findTerminals(exchanges: Exchange[]): Cast {
  const terminals = new Map<string, Terminal>();
  const signedOn = new Set<string>();
  const refused: [Exchange, boolean][] = [];
  for (const exchange of exchanges) {
    const { posId, operation, answered, request } = exchange;
    if (!posId || !operation || operation === 'echo') continue;
    const session = `${request.connection.number} ${posId}`;
    if (isRefusal(answered, 'unauthenticated')) {
      if (operation !== 'signOn') refused.push([exchange, signedOn.has(session)]);
      continue;
    }
    if (isRefusal(answered, 'malformed') && !shortId.safeParse(posId).success) continue;

    const terminal = terminals.get(posId) ?? { posId, byNetwork: false, networkWrites: false };
    terminals.set(posId, terminal);
    terminal.currency ??= answered.currency as string | undefined;
    if (operation === 'signOn') {
      if (hasSucceeded(answered)) signedOn.add(session);
    } else if (!signedOn.has(session)) {
      terminal.byNetwork = true;
      terminal.networkWrites ||= NEED_NETWORK_WRITES.includes(operation);
    }
  }

  const wouldBeRefused = ({ posId, operation }: Exchange, hasSignedOn: boolean) => {
    const terminal = terminals.get(posId!);
    const needsWrites = NEED_NETWORK_WRITES.includes(operation!);
    return terminal && !hasSignedOn && !(needsWrites ? terminal.networkWrites : terminal.byNetwork);
  };
  const unexplained = refused.filter((refusal) => !wouldBeRefused(...refusal));
  return { terminals, turnedAway: new Set(unexplained.map(([exchange]) => exchange)) };
}

import type { Codec } from '../frames/codec';
import { LOOKUPS, messageFor, type Operation } from '../frames/profile';
import { isPaid, isPending } from '../frames/vocabulary';
import { reasonOf, StartFailure } from '../runtime/failure';
import { TerminalClient } from '../tcp/client';
import type { LineOptions } from '../tcp/line';
import { randomDigits, type SandboxApi } from './sandbox-api';
import { aliasLengthOf } from './stagehand';

/** A sandbox's --admin beside a live gateway's --target must not unlock writes to the live one. */
export async function proveSameGateway(
  api: SandboxApi,
  codec: Codec,
  line: LineOptions,
  allowWrites = false,
): Promise<void> {
  const lookup = LOOKUPS.find((operation) => messageFor(codec.profile, operation));
  if (!lookup && allowWrites) return;
  if (!lookup) {
    throw new StartFailure(
      'The profile has no lookup to check the target with: add --allow-writes.',
    );
  }
  const doubt = await followTrialPayment(api, codec, line, lookup);
  if (doubt === undefined) return;
  throw new StartFailure(
    `A payment made through --admin could not be looked up at --target, so they are not one ` +
      `sandbox, or its profile is not ${codec.profile.name}. ${doubt}`,
  );
}

/**
 * Resolves to what went wrong. One answer would prove nothing, as a gateway may have any word for a
 * payment that it does not know. It must call this one pending, and then paid.
 */
async function followTrialPayment(
  api: SandboxApi,
  codec: Codec,
  line: LineOptions,
  lookup: Operation,
) {
  const length = aliasLengthOf(codec, 'posId');
  const terminal = { posId: randomDigits(length), byNetwork: true, networkWrites: false };
  const login = await api.enrol(terminal, length);
  const orderNo = randomDigits(aliasLengthOf(codec, 'orderNo'));
  const { transactionNo } = (await api.asTerminal(login, '/payments', { orderNo, amount: 1 })).body;
  const values = { posId: login.posId, transactionNo, orderNo, after: 0, wait: 0 };

  const client = new TerminalClient(codec, line);
  const lookUp = async () => (await client.ask(lookup, values)).reply.values;
  try {
    const before = await lookUp();
    if (!isPending(before)) return `While it was pending, it got ${before.responseCode}.`;
    await api.asWallet(login, transactionNo!, { type: 'approved', approvalNo: '1', amount: 1 });
    const after = await lookUp();
    return isPaid(after) ? undefined : `Once it was paid, it got ${after.responseCode}.`;
  } catch (error) {
    return reasonOf(error);
  } finally {
    client.close();
  }
}

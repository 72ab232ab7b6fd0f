import { showBytes } from '../frames/bytes';
import type { Codec, Decoded, PlacedField } from '../frames/codec';
import type { Field, Value } from '../frames/profile';
import { longId } from '../model/fields';
import type { Substitutes } from './translation';

export interface Difference {
  field: string;
  recorded: Value;
  replayed: Value;
}

/** Differences in these are about the exchange, and not about one of the reply's fields. */
export const WHOLE_EXCHANGE = {
  reply: 'reply',
  layout: 'layout',
  keepAlive: 'keepAlive',
  ack: 'ack',
};

/** The gateway's own, or the channel that replay stands in for. */
const ONLY_PRESENT = ['qr', 'channel'];

const bytesOf = ({ frame }: Decoded, { offset, length }: PlacedField) =>
  frame.slice(offset, offset + length);

export function compareReplies(
  codec: Codec,
  recorded: Decoded,
  replayed: Decoded,
  substitutes: Substitutes,
): Difference[] {
  const { header } = codec.profile;
  const isSameLayout = recorded.message === replayed.message;
  const layout = (isSameLayout && recorded.message?.reply) || header.reply;
  const [ours, theirs] = [codec.fieldsOf(recorded), codec.fieldsOf(replayed)];

  const differences = layout.flatMap((field, index): Difference[] => {
    const [before, after] = [ours[index], theirs[index]];
    if (!before || !after) return [];
    const [beforeBytes, afterBytes] = [bytesOf(recorded, before), bytesOf(replayed, after)];
    if (isAllowed(field, before, after, substitutes) ?? beforeBytes === afterBytes) return [];
    // Where only the padding or a filler differs, the values would look the same.
    if (before.value === after.value) {
      return [
        { field: field.name, recorded: showBytes(beforeBytes), replayed: showBytes(afterBytes) },
      ];
    }
    return [{ field: field.name, recorded: shown(before), replayed: shown(after) }];
  });

  if (isSameLayout && (recorded.problem !== replayed.problem || ours.length !== theirs.length)) {
    const describe = ({ problem }: Decoded) => problem ?? 'as in the profile';
    const { layout: field } = WHOLE_EXCHANGE;
    differences.push({ field, recorded: describe(recorded), replayed: describe(replayed) });
  }
  return differences;
}

const shown = ({ value, text }: PlacedField) => value ?? (text || null);

/** Nothing if the bytes must simply be the same. */
function isAllowed(
  field: Field,
  before: PlacedField,
  after: PlacedField,
  substitutes: Substitutes,
) {
  const { source, role, format } = field;
  if (before.text === '' || role === 'constant' || role === 'filler') return undefined;
  const substitute = substitutes.get(source);
  if (substitute && before.value === substitute.recorded) {
    return after.value === substitute.replayed;
  }
  if (role === 'echo') return undefined;
  if (format === 'time') return after.instant !== undefined;
  const isForeign = source === 'approvalNo' && !longId.safeParse(before.text).success;
  return isForeign || ONLY_PRESENT.includes(source) ? after.text !== '' : undefined;
}

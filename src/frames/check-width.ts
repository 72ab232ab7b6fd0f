// Whether a field can hold all that we may have to put in it.
import { encodeText } from './field-codec';
import type { Field } from './profile';
import type { FieldEntry } from './profile-schema';
import type { Surroundings } from './resolve-field';
import { CHOICES, LONGEST } from './vocabulary';

/** In a request, the other values are the terminal's own. */
const ISSUED_BY_US = ['transactionNo', 'key'];
/** These come back no longer than the terminal gave them. */
const GIVEN_BY_TERMINAL = ['posId', 'orderNo', 'refundNo'];

export function checkWidth(field: Field, entry: FieldEntry, around: Surroundings): void {
  const { direction, request, charset, report } = around;
  const { source, format, bcd, width, separator } = field;
  if (direction === 'request' && !ISSUED_BY_US.includes(source) && format !== 'time') return;

  const samples = samplesOf(field);
  const misfit = samples.find((sample) => !canHold(field, sample, charset));
  if (misfit !== undefined) report(`cannot hold "${misfit}" as ${bcd ? 'BCD' : format}`);
  if (separator && samples.some((sample) => sample.includes(separator))) {
    report('would hold its own separator');
  }

  const lengths = samples.map((sample) => encodeText(sample, charset).length);
  const characters = Math.max(LONGEST.get(source) ?? 0, ...lengths);
  const needed = bcd || format === 'hex' ? Math.ceil(characters / 2) : characters;
  const given = GIVEN_BY_TERMINAL.includes(source) && request.find(({ name }) => name === source);
  if (width >= needed || (given && given.width <= width)) return;
  if (samples.length > 0 || source === 'transactionNo') {
    report(`is too narrow: it has ${width} bytes, and needs ${needed}`);
  } else if (!entry.narrow) {
    report(
      `is too narrow: it has ${width} bytes, and may need ${needed}. ` +
        'If your values are never that long, add "narrow: true"',
    );
  }
}

/** What is known of its values beforehand: the form of a time, or each of a few words. */
function samplesOf({ format, time, words, source }: Field): string[] {
  if (format === 'time') return [time.pattern.replace(/[yMdHms]/g, '0')];
  return [...(words?.values() ?? CHOICES.get(source) ?? [])];
}

function canHold({ format, bcd }: Field, sample: string, charset: string): boolean {
  // A character that the charset lacks is written as a question mark.
  const marksIn = (text: string) => text.split('?').length;
  if (format === 'text') return marksIn(encodeText(sample, charset)) <= marksIn(sample);
  if (bcd || format === 'number') return /^\d*$/.test(sample);
  return (format === 'hex' ? /^[\da-f]*$/i : /^[ -~]*$/).test(sample);
}

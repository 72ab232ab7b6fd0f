import type { Field, Message } from './profile';
import type { ProfileFile, Report } from './profile-schema';
import { CHOICES, isRefusalCode, SUCCESS } from './vocabulary';

const SHOWS_NO_PAYMENT = ['echo', 'signOn', 'refund'];

/** `faulty` names the fields whose mistakes have been reported. */
export function checkWords(
  file: ProfileFile,
  messages: Message[],
  faulty: Set<string | undefined>,
  report: Report,
): void {
  const fields = messages.flatMap(({ reply }) => reply);
  const alwaysShowsStatus = messages.every(
    ({ operation, reply }) =>
      SHOWS_NO_PAYMENT.includes(operation) || reply.some(({ name }) => name === 'status'),
  );
  for (const [name, words] of Object.entries(file.words ?? {})) {
    if (faulty.has(name)) continue;
    const field = fields.find((field) => field.name === name);
    const choices = CHOICES.get(field?.source ?? name);
    if (!choices) {
      report(['words', name], `must name a field that carries ${[...CHOICES.keys()].join(', ')}`);
      continue;
    }
    for (const word of Object.keys(words)) {
      if (word === 'otherwise' || choices.includes(word)) continue;
      report(['words', name, word], `must be one of ${choices.join(', ')}, or otherwise`);
    }
    for (const [word, paid] of field ? confusions(field, alwaysShowsStatus) : []) {
      const key = Object.hasOwn(words, word) ? word : 'otherwise';
      report(
        ['words', name, key],
        `shares its word with ${paid}, so a terminal would think it paid`,
      );
    }
  }
}

/** Pairs of our words that the terminal could not tell apart, of which the second means paid. */
function confusions({ name, words }: Field, alwaysShowsStatus: boolean): [string, string][] {
  if (!words || (name !== 'status' && name !== 'responseCode')) return [];
  const paid = name === 'status' ? 'APPROVED' : SUCCESS;
  // Some terminals' code only says that the request worked, and the status says the rest.
  const isToldByStatus = (word: string) =>
    name !== 'status' && alwaysShowsStatus && !isRefusalCode(word);
  return [...words.keys()]
    .filter((word) => word !== paid && words.get(word) === words.get(paid) && !isToldByStatus(word))
    .map((word) => [word, paid]);
}

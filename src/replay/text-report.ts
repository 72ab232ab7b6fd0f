import { styleText } from 'node:util';
import { isoOf, summarise } from '../capture/timeline';
import { printable } from '../frames/bytes';
import type { Value } from '../frames/profile';
import type { Outcome } from './player';
import { differs, remarksOf, type Result, summaryOf } from './result';

const MAX_SHOWN = 50;

type Paint = (colour: 'red' | 'green', text: string) => string;
const plain: Paint = (_, text) => text;

export const showValue = (value: Value) => printable(String(value ?? '(blank)'));

export function describeOutcome({ exchange, differences }: Outcome, paint = plain): string {
  const { request, reply } = exchange;
  const at = reply.atMs === null ? '' : `, at ${isoOf(reply.atMs)}`;
  const width = Math.max(...differences.map(({ field }) => field.length));
  return [
    `Connection ${reply.connection.number}, frame ${reply.index}${at}`,
    `  → ${printable(summarise(request.decoded!))}`,
    ...differences.flatMap(({ field, recorded, replayed }) => [
      `  ${field.padEnd(width)}  recorded  ${paint('green', showValue(recorded))}`,
      `  ${''.padEnd(width)}  replayed  ${paint('red', showValue(replayed))}`,
    ]),
  ].join('\n');
}

/** Errors are left to the caller, since they go to standard error. */
export function textReport(result: Result, inColour: boolean): string {
  const differing = result.outcomes.filter(differs);
  const paint: Paint = inColour ? styleText : plain;
  const lines = differing.slice(0, MAX_SHOWN).map((one) => `${describeOutcome(one, paint)}\n`);
  if (differing.length > MAX_SHOWN) {
    lines.push(`And ${differing.length - MAX_SHOWN} more, which --json lists.\n`);
  }
  lines.push(...remarksOf(result).map(printable));
  if (!result.error) lines.push(`${printable(result.file)}: ${summaryOf([result])}`);
  return lines.map((line) => `${line}\n`).join('');
}

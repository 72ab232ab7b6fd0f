// What came of replaying one file, and the JSON report.
import { countOf } from '../capture/count-of';
import type { Codec } from '../frames/codec';
import type { Outcome } from './player';
import type { Skipped } from './script';

export interface Result {
  file: string;
  /** Absent if the file could not be read. */
  codec?: Codec;
  outcomes: Outcome[];
  skipped: Skipped;
  notes: string[];
  /** Why it could not be replayed. */
  error?: string;
}

export const differs = ({ differences }: Outcome) => differences.length > 0;

export function exitStatusOf(results: Result[]): number {
  if (results.some(({ error }) => error)) return 2;
  return results.some(({ outcomes }) => outcomes.some(differs)) ? 1 : 0;
}

export function summaryOf(results: Result[]): string {
  const { frames, matched, skipped } = totalsOf(results);
  const counts = [`${countOf(frames, 'request')} sent`, `${matched.toLocaleString('en')} matched`];
  if (matched < frames) counts.push(`${(frames - matched).toLocaleString('en')} differed`);
  if (skipped > 0) counts.push(`${countOf(skipped, 'frame')} skipped`);
  const failed = results.filter(({ error }) => error).length;
  if (failed > 0) counts.push(`${countOf(failed, 'file')} not replayed`);
  return `${counts.join(', ')}.`;
}

export const remarksOf = ({ skipped, notes }: Result) => [
  ...[...skipped].sort().map(([reason, count]) => `Skipped ${countOf(count, 'frame')}: ${reason}.`),
  ...notes,
];

/** In the order of their numbers. */
export function byConnection(outcomes: Outcome[]): [number, Outcome[]][] {
  const groups = new Map<number, Outcome[]>();
  for (const outcome of outcomes) {
    const { number } = outcome.exchange.request.connection;
    if (!groups.has(number)) groups.set(number, []);
    groups.get(number)!.push(outcome);
  }
  return [...groups].sort(([a], [b]) => a - b);
}

function totalsOf(results: Result[]) {
  const outcomes = results.flatMap((result) => result.outcomes);
  return {
    frames: outcomes.length,
    matched: outcomes.length - outcomes.filter(differs).length,
    skipped: results.reduce((sum, { skipped }) => sum + skipped.total, 0),
  };
}

function reportOf(result: Result) {
  const { frames, matched, skipped } = totalsOf([result]);
  const differences = result.outcomes.flatMap(({ exchange: { reply }, differences }) =>
    differences.map((one) => ({ connection: reply.connection.number, frame: reply.index, ...one })),
  );
  const notes = remarksOf(result);
  const { error } = result;
  return { frames, matched, differences, skipped, ...(notes.length > 0 && { notes }), error };
}

/** A folder's report has the same form, with a `file` in each difference and a list of `files`. */
export function jsonReport(results: Result[], isFolder: boolean): string {
  if (!isFolder) return `${JSON.stringify(reportOf(results[0]!))}\n`;
  const reports = results.map((result) => ({ file: result.file, ...reportOf(result) }));
  const differences = reports.flatMap(({ file, differences }) =>
    differences.map((difference) => ({ file, ...difference })),
  );
  const files = reports.map((report) => ({ ...report, differences: undefined }));
  const { frames, matched, skipped } = totalsOf(results);
  return `${JSON.stringify({ frames, matched, differences, skipped, files })}\n`;
}

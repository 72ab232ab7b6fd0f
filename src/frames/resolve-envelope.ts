import { parseByte } from './bytes';
import type { EnvelopeLayout, Part, Span } from './profile';
import type { ProfileFile, Report } from './profile-schema';

const NAMED_PARTS = ['header', 'length', 'body', 'checksum'];

/** Gives nothing if the envelope has a mistake. */
export function resolveEnvelope(
  { parts: names, length, checksum }: ProfileFile['envelope'],
  headerWidth: number,
  reportInFile: Report,
): EnvelopeLayout | undefined {
  let isSound = true;
  const report: Report = (path, problem) => {
    isSound = false;
    reportInFile(['envelope', ...path], problem);
  };
  const widths = { header: headerWidth, length: length?.width ?? 0, body: 0, checksum: 1 };
  const body = names.indexOf('body');

  const parts = names.map((name, index): Part => {
    const path = ['parts', index];
    if (!NAMED_PARTS.includes(name)) {
      const byte = parseByte(name);
      if (!byte) report(path, `must be ${NAMED_PARTS.join(', ')}, or a byte such as STX or 0x02`);
      return { name, width: 1, byte };
    }
    if (names.indexOf(name) !== index) report(path, 'stands twice');
    else if (name === 'checksum' && index < body) report(path, 'must come after the body');
    else if (name !== 'checksum' && body >= 0 && index > body) {
      report(path, 'must come before the body');
    }
    return { name, width: widths[name as keyof typeof widths], byte: undefined };
  });

  if (body < 0) report(['parts'], 'must include body');
  for (const [name, settings] of Object.entries({ length, checksum })) {
    if (names.includes(name) && !settings) report([name], 'is required, since parts includes it');
    if (!names.includes(name) && settings) report([name], 'is not among the parts');
  }
  if (!names.includes('length') && !parts[body + 1]?.byte) {
    report(['parts'], 'must have a length, or a byte such as ETX straight after the body');
  }
  if (!isSound) return undefined;

  function spanOf(
    name: string,
    given: { from?: string; to?: string },
    lastByDefault: number,
  ): Span {
    const from = given.from === undefined ? body : names.indexOf(given.from);
    const to = given.to === undefined ? lastByDefault : names.lastIndexOf(given.to);
    if (from < 0 || from > body) report([name, 'from'], 'must be the body or a part before it');
    if (to < body) report([name, 'to'], 'must be the body or a part after it');
    return { from, to };
  }
  const checksumAt = names.indexOf('checksum');
  const layout = {
    parts,
    length: length && { encoding: length.encoding ?? 'ascii', ...spanOf('length', length, body) },
    checksum: checksum && {
      algorithm: checksum.algorithm,
      or: checksum.or ? parseByte(checksum.or)!.charCodeAt(0) : 0,
      ...spanOf('checksum', checksum, checksumAt - 1),
    },
  };
  if (layout.checksum && layout.checksum.to >= checksumAt) {
    report(['checksum', 'to'], 'must be a part before the checksum');
  }
  return isSound ? layout : undefined;
}

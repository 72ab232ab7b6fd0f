import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { type Document, isAlias, isMap, isNode, isScalar, isSeq } from 'yaml';
import { LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { reasonOf, StartFailure } from '../runtime/failure';
import type { Profile } from './profile';
import { type Path, profileFile, type Report } from './profile-schema';
import { resolveProfile } from './resolve-profile';

const EXAMPLES = path.join(__dirname, '..', '..', 'profiles');
const MAX_FILE_BYTES = 256 * 1024;
const MAX_PROBLEMS_SHOWN = 20;

export const exampleNames = () =>
  readdirSync(EXAMPLES)
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => path.basename(file, '.yaml'));

export const exampleFile = (name: string) =>
  exampleNames().includes(name) ? path.join(EXAMPLES, `${name}.yaml`) : undefined;

/** Takes an example's name or a file. Throws with the file, line and field of each mistake. */
export function loadProfile(nameOrFile: string): Profile {
  const file = exampleFile(nameOrFile) ?? nameOrFile;
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) {
    const examples = exampleNames().join(', ');
    throw new StartFailure(`The profile ${file} is neither a file nor one of ${examples}.`);
  }
  if (stats.size > MAX_FILE_BYTES) {
    throw new StartFailure(`${file}: a profile must be at most ${MAX_FILE_BYTES / 1024} KiB.`);
  }
  return parseProfile(readFileSync(file, 'utf8'), file);
}

export function parseProfile(source: string, file: string): Profile {
  const lineCounter = new LineCounter();
  const problems = new Map<string, number>();
  const reportAt = (offset: number, problem: string) => {
    const line = Math.max(1, lineCounter.linePos(offset).line);
    problems.set(`${file}:${line}: ${problem}`, line);
  };
  // Every scalar stays text, or the type 0200 would be read as the number 200.
  const options = {
    schema: 'failsafe',
    lineCounter,
    prettyErrors: false,
    logLevel: 'error',
  } as const;
  const document = parseDocument(source.normalize().replace(/\r\n?/g, '\n'), options);
  const report: Report = (where, problem) => {
    const { offset, label } = locate(document, where);
    reportAt(offset, `${label} ${problem}.`);
  };

  let profile;
  const [syntaxError] = document.errors;
  if (source.includes('\0')) reportAt(0, 'the file must be saved as UTF-8.');
  else if (syntaxError) reportAt(syntaxError.pos[0], `this is not YAML: ${syntaxError.message}.`);
  else profile = check(document, path.parse(file).name, report);
  if (profile && problems.size === 0) return profile;

  const lines = [...problems].sort((a, b) => a[1] - b[1]).map(([text]) => text);
  const more = lines.splice(MAX_PROBLEMS_SHOWN).length;
  throw new StartFailure([...lines, ...(more ? [`and ${more} more.`] : [])].join('\n'));
}

function check(document: Document, name: string, report: Report): Profile | undefined {
  let content: unknown;
  try {
    content = document.toJS();
  } catch (error) {
    report([], `cannot be read: ${reasonOf(error)}`);
    return undefined;
  }
  const { data, error } = profileFile.safeParse(content, { reportInput: true });
  for (const issue of error?.issues ?? []) reportIssue(issue, report);
  return data && resolveProfile(data, name, report);
}

function reportIssue(issue: z.core.$ZodIssue, report: Report): void {
  if (issue.code === 'unrecognized_keys') {
    for (const key of issue.keys) report([...issue.path, key], 'is not a setting here');
  } else if (issue.code === 'invalid_key') {
    report(issue.path, issue.issues[0]!.message);
  } else if (issue.input === undefined) {
    report(issue.path, 'is required');
  } else if (issue.code === 'invalid_type' && issue.expected === 'array') {
    report(issue.path, 'must be a list');
  } else if (issue.code === 'invalid_type' && ['object', 'record'].includes(issue.expected)) {
    report(issue.path, 'must be a mapping, written as "key: value"');
  } else {
    report(issue.path, issue.message);
  }
}

/** The nearest thing to `where` that the file has, and a label that calls fields by their names. */
function locate(document: Document, where: Path): { offset: number; label: string } {
  let node: unknown = document.contents;
  let offset = 0;
  const labels = where.map((key) => {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) && node.items.find((item) => String(item.key) === key);
    const start: unknown = pair ? pair.key : isSeq(node) ? node.items[key as number] : undefined;
    if (isNode(start)) offset = start.range?.[0] ?? offset;
    node = pair ? pair.value : start;
    if (typeof key !== 'number') return String(key);
    const name: unknown = isMap(node) ? (node.get('name') ?? node.get('echo')) : node;
    if (isScalar(name)) return String(name);
    return typeof name === 'string' ? name : `#${key + 1}`;
  });
  return { offset, label: labels.join('.').slice(0, 200) || 'the profile' };
}

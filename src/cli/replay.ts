import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import path from 'node:path';
import { CaptureError } from '../capture/flows';
import { UnknownFormat } from '../capture/formats';
import { bytesOf, nameOf } from '../capture/input';
import { Codec } from '../frames/codec';
import { loadProfile } from '../frames/load-profile';
import { WHOLE_EXCHANGE } from '../replay/compare';
import { htmlReport } from '../replay/html-report';
import { junitReport } from '../replay/junit-report';
import { type Manner, Player } from '../replay/player';
import { exitStatusOf, jsonReport, type Result, summaryOf } from '../replay/result';
import { readScript, type Script, Skipped } from '../replay/script';
import { openTargets, type TargetOptions, type Targets } from '../replay/targets';
import { textReport } from '../replay/text-report';
import { StartFailure } from '../runtime/failure';
import { givenAdminKey } from './admin-key';
import { progressBar } from './progress';

export interface ReplayOptions extends TargetOptions, Manner {
  port?: number;
  json?: boolean;
  junit?: string;
  html?: string;
}

/** A file so named that is no capture, such as a Git LFS pointer, must not pass unnoticed. */
const CAPTURE_NAME = /\.(pcapng|p?cap)\d*(\.gz)?$/i;

export async function replay(given: string, options: ReplayOptions): Promise<void> {
  const isFolder = statSync(given, { throwIfNoEntry: false })?.isDirectory() ?? false;
  const files = isFolder ? filesIn(given) : [given];
  const codec = options.profile ? new Codec(loadProfile(options.profile)) : undefined;
  for (const report of [options.junit, options.html]) {
    if (report && !isFolder && path.resolve(report) === path.resolve(given)) {
      throw new StartFailure('A report must not overwrite the capture.');
    }
  }
  const targets = await openTargets({ ...options, adminKey: options.admin && givenAdminKey() });
  let interrupted: Promise<never> | undefined;
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    const exit = () => process.exit(128 + constants.signals[signal]);
    process.once(signal, () => void (interrupted ??= targets.stop().then(exit, exit)));
  }

  const results: Result[] = [];
  try {
    for (const file of files) {
      const result = await replayFile(file, codec, targets, options);
      // Whatever went wrong after a Ctrl-C came of stopping the target, and is no result.
      if (interrupted) await interrupted;
      if (isFolder && result.isNoCapture && !CAPTURE_NAME.test(file)) {
        console.error(`Passed over ${file}, which is no capture.`);
        continue;
      }
      results.push(result);
      if (!options.json) {
        process.stdout.write(textReport(result, process.stdout.hasColors?.() ?? false));
      }
      if (result.error) console.error(`tillgate: ${result.file}: ${result.error}`);
    }
  } finally {
    await targets.stop();
  }
  if (results.length === 0) throw new StartFailure(`${given} holds no capture.`);

  if (options.json) process.stdout.write(jsonReport(results, isFolder));
  else if (isFolder) console.log(`\nIn all: ${summaryOf(results)}`);
  if (options.junit) save(options.junit, junitReport(results));
  if (options.html) save(options.html, htmlReport(results));
  process.exitCode = exitStatusOf(results);
}

/** At any depth, but for hidden files and folders. */
function filesIn(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => !name.startsWith('.'))
    .sort()
    .map((name) => path.join(folder, name))
    .flatMap((entry) => {
      const stats = statSync(entry, { throwIfNoEntry: false });
      if (stats?.isDirectory()) return filesIn(entry);
      return stats && !stats.isFile() ? [] : entry;
    });
}

async function replayFile(
  file: string,
  codec: Codec | undefined,
  targets: Targets,
  options: ReplayOptions,
): Promise<Result & { isNoCapture?: boolean }> {
  const result: Result = { file: nameOf(file), outcomes: [], skipped: new Skipped(), notes: [] };
  let bar;
  try {
    const script = await readScript(bytesOf(file), { codec, port: options.port });
    Object.assign(result, { codec: script.codec, skipped: script.skipped, notes: script.notes });
    script.notes.push(...targets.notes, ...needlessIgnores(script, options.ignore));
    if (script.exchanges.length === 0) {
      throw new CaptureError('It holds no request with its reply.');
    }

    const player = new Player(script, await targets.for(script.codec), options);
    bar = progressBar(`Replaying ${path.basename(result.file)}`, script.exchanges.length);
    result.outcomes = await player.play(bar.advance);
    if (result.outcomes.length === 0) throw new CaptureError('None of its requests could be sent.');
    return result;
  } catch (error) {
    if (!(error instanceof CaptureError || error instanceof StartFailure)) throw error;
    return { ...result, error: error.message, isNoCapture: error instanceof UnknownFormat };
  } finally {
    bar?.stop();
  }
}

function needlessIgnores({ codec }: Script, ignored: string[] = []): string[] {
  const fields = [...codec.profile.messages.values()].flatMap(({ reply }) => reply);
  const names = [...fields.map(({ name }) => name), ...Object.values(WHOLE_EXCHANGE)];
  return ignored
    .filter((name) => !names.some((known) => known.toLowerCase() === name.toLowerCase()))
    .map((name) => `--ignore names ${name}, which no reply of this profile has.`);
}

function save(file: string, text: string): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text);
}

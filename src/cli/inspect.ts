import { statSync } from 'node:fs';
import { Capture } from '../capture/capture';
import { Chooser, type Filters } from '../capture/chooser';
import { countOf } from '../capture/count-of';
import { type CaptureEvent, describeLoss, isLoss, type LossEvent } from '../capture/events';
import { CaptureError } from '../capture/flows';
import { bytesOf, nameOf, STANDARD_INPUT } from '../capture/input';
import { jsonLineOf, Timeline } from '../capture/timeline';
import { Codec } from '../frames/codec';
import { loadProfile } from '../frames/load-profile';
import { StartFailure } from '../runtime/failure';
import { progressBar } from './progress';

export interface InspectOptions extends Filters {
  profile?: string;
  port?: number;
  json?: boolean;
}

const MAX_LOSSES_TOLD = 50;
const WRITE_LENGTH = 48 * 1024;
/** When a pipe from tcpdump is silent for this long, what it has sent so far is shown. */
const SILENCE_MS = 300;

export async function inspect(file: string, options: InspectOptions): Promise<void> {
  const printer = new Printer(options);
  const codec = options.profile ? new Codec(loadProfile(options.profile)) : undefined;
  const capture = new Capture({ codec, port: options.port }, printer);
  const isPipe = file === STANDARD_INPUT;
  const size = isPipe ? 0 : (statSync(file, { throwIfNoEntry: false })?.size ?? 0);
  // On a terminal, the lines themselves show the progress.
  const bar = progressBar('Reading', process.stdout.isTTY ? 0 : size);

  async function* paced() {
    for await (const chunk of bytesOf(file)) {
      yield chunk;
      bar.advance(chunk.length);
      await printer.drain();
      silence?.refresh();
    }
  }
  const showWaiting = () => {
    if (process.stdout.writableNeedDrain) return;
    capture.flush();
    void printer.drain();
  };
  const silence = isPipe ? setTimeout(showWaiting, SILENCE_MS) : undefined;

  try {
    await capture.read(paced(), () => printer.keepUp());
    printer.finish();
  } catch (error) {
    throw error instanceof CaptureError
      ? new StartFailure(`${nameOf(file)}: ${error.message}`)
      : error;
  } finally {
    clearTimeout(silence);
    bar.stop();
    await printer.drain();
  }
  if (printer.holes > 0) {
    const holes = countOf(printer.holes, 'hole');
    throw new StartFailure(`${nameOf(file)} has ${holes}, where frames are missing.`);
  }
}

class Printer {
  holes = 0;
  private losses = 0;
  private shown = 0;
  private output = '';
  private readonly timeline: Timeline | undefined;
  private readonly chooser: Chooser | undefined;

  constructor({ json, terminal, payment, type }: InspectOptions) {
    if (!json) this.timeline = new Timeline();
    if (terminal ?? payment ?? type) this.chooser = new Chooser({ terminal, payment, type });
    // As when `head` has read enough.
    process.stdout.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') console.error(`tillgate: ${error.message}`);
      process.exit(error.code === 'EPIPE' ? 0 : 2);
    });
  }

  event(event: CaptureEvent): void {
    if (isLoss(event)) return this.lose(event);
    for (const frame of this.chooser?.choose(event) ?? [event]) {
      this.shown += 1;
      if (this.timeline) this.output += this.timeline.frame(frame);
      else if (frame.kind !== 'control') this.output += jsonLineOf(frame);
    }
    if (this.output.length > WRITE_LENGTH) this.write();
  }

  note(text: string): void {
    console.error(text);
  }

  finish(): void {
    if (this.losses > MAX_LOSSES_TOLD) this.note(`And ${this.losses - MAX_LOSSES_TOLD} more.`);
    if (this.shown === 0) this.note('No frame matches the filters.');
    else if (this.timeline) this.output += this.timeline.summary();
  }

  /** Waits while whatever reads the output is behind. */
  async keepUp(): Promise<void> {
    if (process.stdout.writableNeedDrain) {
      await new Promise((go) => process.stdout.once('drain', go));
    }
  }

  drain(): Promise<void> {
    this.write();
    return this.keepUp();
  }

  private write(): void {
    if (this.output) process.stdout.write(this.output);
    this.output = '';
  }

  private lose(loss: LossEvent): void {
    if (loss.kind === 'hole') this.holes += 1;
    if (this.timeline && !this.chooser) this.output += this.timeline.loss(loss);
    else if (++this.losses <= MAX_LOSSES_TOLD) this.note(describeLoss(loss));
  }
}

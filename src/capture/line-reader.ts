import { CaptureError, type Reader } from './flows';

/** Room for the largest segment or frame, written out in hex or escapes. */
const MAX_LINE_LENGTH = 4 * 1024 * 1024;
/** A CR that ends a chunk may be half of a CRLF. */
const LINE_END = /\r?\n|\r(?!$)/;

/** What the text formats share. */
export abstract class LineReader implements Reader {
  protected lineNo = 0;
  private readonly decoder = new TextDecoder();
  private unfinished = '';

  /** `isLast` is for a line with no end, which may have been cut off. */
  protected abstract readLine(line: string, isLast: boolean): void;
  protected abstract finish(): void;

  push(chunk: Buffer): void {
    const lines = (this.unfinished + this.decoder.decode(chunk, { stream: true })).split(LINE_END);
    this.unfinished = lines.pop()!;
    for (const line of lines) {
      this.lineNo += 1;
      this.readLine(line.trimEnd(), false);
    }
    if (this.unfinished.length > MAX_LINE_LENGTH) {
      throw new CaptureError(`Line ${this.lineNo + 1} is over ${MAX_LINE_LENGTH} characters long.`);
    }
  }

  end(): void {
    this.lineNo += 1;
    if (this.unfinished) this.readLine(this.unfinished.trimEnd(), true);
    this.finish();
  }

  abandon(): void {
    this.finish();
  }

  /** The line is never quoted, since it may hold a key. */
  protected problem(what: string): CaptureError {
    return new CaptureError(`Line ${this.lineNo} ${what}.`);
  }
}

import { createReadStream } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { CaptureError } from './flows';

export const STANDARD_INPUT = '-';

export const nameOf = (file: string) => (file === STANDARD_INPUT ? 'Standard input' : file);

export async function* bytesOf(file: string): AsyncIterable<Buffer> {
  try {
    yield* file === STANDARD_INPUT ? process.stdin : createReadStream(file);
  } catch (error) {
    const [, reason] = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0) ?? [];
    throw reason ? new CaptureError(`It cannot be read: ${reason}.`) : error;
  }
}

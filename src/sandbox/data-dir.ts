import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { reasonOf, StartFailure } from '../runtime/failure';

const savedKeys = z
  .object({ adminKey: z.string(), merchantKey: z.string(), terminalKey: z.string() })
  .partial();

export type SavedKeys = z.infer<typeof savedKeys>;

/** The sandbox's files, which only their owner can read. */
export class DataDir {
  private readonly keysFile: string;
  private readonly lockFile: string;

  constructor(private readonly root: string) {
    this.keysFile = path.join(root, 'keys.json');
    this.lockFile = path.join(root, 'sandbox.pid');
    try {
      mkdirSync(root, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new StartFailure(`Cannot use TILLGATE_DATA_DIR: ${reasonOf(error)}`);
    }
  }

  /** Returns the embedded database's folder. Two processes in it at once would corrupt it. */
  lockDatabase(): string {
    const holder = existsSync(this.lockFile) ? Number(readFileSync(this.lockFile, 'utf8')) : 0;
    if (holder !== process.pid && isRunning(holder)) {
      throw new StartFailure(
        `Another sandbox (process ${holder}) is using ${this.root}. ` +
          `Stop it, or set TILLGATE_DATA_DIR. If that process is no sandbox, delete ${this.lockFile}.`,
      );
    }
    rmSync(this.lockFile, { force: true });
    writeFileSync(this.lockFile, String(process.pid), { flag: 'wx' });
    process.once('exit', () => rmSync(this.lockFile, { force: true }));
    return path.join(this.root, 'database');
  }

  /** The ledger holds only hashes, so the keys that each start prints are kept here. */
  readKeys(): SavedKeys {
    if (!existsSync(this.keysFile)) return {};
    try {
      return savedKeys.parse(JSON.parse(readFileSync(this.keysFile, 'utf8')));
    } catch {
      throw new StartFailure(`${this.keysFile} cannot be read. Delete it to get new keys.`);
    }
  }

  saveKeys(keys: SavedKeys): void {
    const draft = `${this.keysFile}.${process.pid}`;
    writeFileSync(draft, `${JSON.stringify(keys, null, 2)}\n`, { mode: 0o600 });
    renameSync(draft, this.keysFile);
  }
}

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

// New keys are on the disk before the ledger commits them, and the file only ever grows. A run
// that was killed in between finds its keys here and uses them again.
import { constants } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import path from 'node:path';
import { newKey } from '../merchants/keys';
import { reasonOf, StartFailure } from '../runtime/failure';

const HEADER = 'merchantId,posId,key,database\n';
const { O_APPEND, O_CREAT, O_NOFOLLOW, O_RDWR } = constants;
const OWNER_ONLY = 0o600;

interface Owner {
  merchantId: string;
  posId?: string;
}

/** Resolves, once they are all safely in the file, to a function that gives each owner's key. */
export async function saveKeys(file: string, ledgerId: string, owners: Owner[]) {
  let handle: FileHandle | undefined;
  try {
    handle = await open(file, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW, OWNER_ONLY);
    const keys = await addKeys(handle, ledgerId, owners);
    await syncFolder(path.dirname(file));
    return (owner: Owner) => keys.get(nameOf(owner))!;
  } catch (error) {
    throw new StartFailure(
      `Cannot keep keys in ${file}: ${reasonOf(error)}. Name another file with --keys.`,
    );
  } finally {
    await handle?.close();
  }
}

const nameOf = ({ merchantId, posId = '' }: Owner) => `${merchantId},${posId}`;

async function addKeys(handle: FileHandle, ledgerId: string, owners: Owner[]) {
  const stats = await handle.stat();
  if (!stats.isFile()) throw new Error('it is not an ordinary file');
  if (stats.uid !== process.getuid?.() || (stats.mode & 0o077) !== 0) {
    throw new Error('other users can open it');
  }
  const saved = await handle.readFile('latin1');
  if (!HEADER.startsWith(saved.slice(0, HEADER.length))) {
    throw new Error('it holds something else, or has been edited');
  }
  // A last line that was cut short belongs to a run that never committed.
  const whole = saved.endsWith(ledgerId) ? saved : saved.slice(0, saved.lastIndexOf('\n') + 1);
  const keys = keysIn(whole, ledgerId);
  await handle.truncate(whole.length);

  const lines = whole === '' ? [HEADER] : [];
  if (whole.endsWith(ledgerId)) lines.push('\n');
  for (const owner of owners) {
    if (keys.has(nameOf(owner))) continue;
    const key = newKey(owner.posId ? 'terminals' : 'merchants').shown;
    keys.set(nameOf(owner), key);
    lines.push(`${nameOf(owner)},${key},${ledgerId}\n`);
  }
  await handle.appendFile(lines.join(''));
  await handle.sync();
  return keys;
}

function keysIn(saved: string, ledgerId: string): Map<string, string> {
  const keys = new Map<string, string>();
  for (const line of saved.split('\n').slice(1)) {
    if (line === '') continue;
    const [, owner, key, database] = /^([^,]+,[^,]*),(tg[mt]_[\da-f]{48}),(.+)$/.exec(line) ?? [];
    if (!owner || !key) throw new Error('it has been edited');
    if (database !== ledgerId) throw new Error('it holds keys of another database');
    keys.set(owner, key);
  }
  return keys;
}

async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}

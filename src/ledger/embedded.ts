import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';
import type { Database } from './ledger';

/** PostgreSQL inside this process, behind a socket that only this user can reach. */
export async function startEmbeddedDatabase(dataDir: string) {
  const db = await PGlite.create(dataDir);
  // Not under `dataDir`, since a socket's path is limited to about 100 bytes.
  const socketDir = await mkdtemp(path.join(tmpdir(), 'tillgate-'));
  const server = new PGLiteSocketServer({
    db,
    path: path.join(socketDir, '.s.PGSQL.5432'),
    // A connection may open before the one that it replaces has closed.
    maxConnections: 4,
  });
  await server.start();

  const host = encodeURIComponent(socketDir);
  const url = `postgres://postgres@${host}:5432/postgres?sslmode=disable`;
  return {
    database: { url, embedded: true } satisfies Database,
    async stop() {
      await server.stop();
      await db.close();
      await rm(socketDir, { recursive: true, force: true });
    },
  };
}

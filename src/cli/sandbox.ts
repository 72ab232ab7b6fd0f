import { loadConfig } from '../config';
import { createGateway } from '../gateway';
import { startEmbeddedDatabase } from '../ledger/embedded';
import { randomKey } from '../merchants/keys';
import { Log } from '../runtime/log';
import { DataDir } from '../sandbox/data-dir';
import { welcome } from '../sandbox/welcome';
import { stopRequested } from './lifetime';

export async function sandbox(): Promise<void> {
  const config = loadConfig('sandbox', process.env);
  const log = new Log(config.logLevel);
  const dataDir = new DataDir(config.dataDir);
  const saved = dataDir.readKeys();
  const ownAdminKey = config.adminKeys.length === 0;
  const adminKey = saved.adminKey ?? randomKey('tga');
  if (ownAdminKey) config.adminKeys = [adminKey];

  // From here on a Ctrl-C waits its turn: a half-made database would not open again.
  const stop = stopRequested(log);
  const store = config.databaseUrl
    ? { database: { url: config.databaseUrl, embedded: false }, stop: undefined }
    : await startEmbeddedDatabase(dataDir.lockDatabase());
  let gateway;
  try {
    gateway = await createGateway(config, store.database, log);
    const keys = await gateway.setUpDemo(saved);
    dataDir.saveKeys({ adminKey, ...keys });
    const ports = await gateway.start();
    const shown = { ...keys, adminKey: ownAdminKey ? adminKey : undefined };
    process.stdout.write(welcome(config, ports, shown));
    log.info('Listening', { mode: config.mode, ...ports });
    await stop;
  } finally {
    await gateway?.stop(0);
    await store.stop?.();
  }
  log.info('Stopped');
}

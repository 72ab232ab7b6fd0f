import { loadConfig } from '../config';
import { createGateway } from '../gateway';
import { Log } from '../runtime/log';
import { stopRequested } from './lifetime';

export async function serve(): Promise<void> {
  const config = loadConfig('live', process.env);
  const log = new Log(config.logLevel);
  const gateway = await createGateway(config, { url: config.databaseUrl!, embedded: false }, log);
  const ports = await gateway.start();
  const stop = stopRequested(log);
  log.info('Listening', { mode: config.mode, ...ports });

  await stop;
  await gateway.stop(config.drainSeconds);
  log.info('Stopped');
}

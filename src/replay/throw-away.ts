import { loadConfig } from '../config';
import { createGateway } from '../gateway';
import { startEmbeddedDatabase } from '../ledger/embedded';
import { randomKey } from '../merchants/keys';
import { Log } from '../runtime/log';
import { SandboxApi } from './sandbox-api';

/**
 * A sandbox in this process and in memory, with a listener for each profile. It reads none of the
 * environment, so it can never reach a real database.
 */
export async function startThrowAway(profiles: string[]) {
  const adminKey = randomKey('tga');
  const config = loadConfig('sandbox', {
    TILLGATE_ADMIN_KEY: adminKey,
    TILLGATE_HTTP_PORT: '0',
    TILLGATE_TCP_PORT: '0',
    TILLGATE_ADMIN_PORT: '0',
    // Payments expire when the capture says so, and requests come faster than they were recorded.
    TILLGATE_PAYMENT_TTL_SECONDS: '3600',
    TILLGATE_RATE_LIMIT: '1000000000',
  });
  config.tcpProfiles = profiles.map((profile) => ({ port: 0, profile }));

  const store = await startEmbeddedDatabase('memory://');
  const gateway = await createGateway(config, store.database, new Log('error', true));
  await gateway.addSandboxChannels();
  const { adminPort, profilePorts } = await gateway.start();
  return {
    api: new SandboxApi(`http://${config.adminHost}:${adminPort}`, adminKey),
    host: config.host,
    /** In the order of the profiles. */
    ports: profilePorts,
    async stop() {
      await gateway.stop(0);
      await store.stop();
    },
  };
}

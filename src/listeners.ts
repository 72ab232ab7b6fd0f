import type { Config } from './config';
import { loadProfile } from './frames/load-profile';
import { adminRoutes } from './http/admin-routes';
import { createApp } from './http/app';
import { channelRoutes } from './http/channel-routes';
import { posRoutes } from './http/pos-routes';
import { sandboxRoutes } from './http/sandbox-routes';
import { createHttpServer } from './http/server';
import { listen } from './runtime/listen';
import type { Services } from './services';
import { createTcpServer } from './tcp/server';

export interface Ports {
  httpPort: number;
  tcpPort: number;
  adminPort: number;
}

/** A node's three ports. */
export function createListeners(config: Config, services: Services) {
  const http = createHttpServer(createApp(services, posRoutes, channelRoutes, sandboxRoutes));
  const tcp = createTcpServer(loadProfile('standard'), services);
  const admin = createHttpServer(createApp(services, adminRoutes));
  services.traffic.watch(http.server, 'http');
  services.traffic.watch(tcp.server, 'tcp');

  return {
    async open(): Promise<Ports> {
      const { host, adminHost } = config;
      return {
        httpPort: await listen(http.server, host, config.httpPort, 'TILLGATE_HTTP_PORT'),
        tcpPort: await listen(tcp.server, host, config.tcpPort, 'TILLGATE_TCP_PORT'),
        adminPort: await listen(admin.server, adminHost, config.adminPort, 'TILLGATE_ADMIN_PORT'),
      };
    },

    /** The admin port goes last, so that health and metrics can be read to the end. */
    async close(): Promise<void> {
      await Promise.all([http.close(), tcp.close()]);
      await admin.close();
    },
  };
}

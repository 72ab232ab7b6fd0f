import { createSecureContext } from 'node:tls';
import type { Config } from './config';
import { loadProfile } from './frames/load-profile';
import { adminRoutes } from './http/admin-routes';
import { createApp } from './http/app';
import { channelRoutes } from './http/channel-routes';
import { adminPageRoutes, posPageRoutes } from './http/page-routes';
import { playgroundRoutes } from './http/playground-routes';
import { posRoutes } from './http/pos-routes';
import { replayRoutes } from './http/replay-routes';
import { reportRoutes } from './http/report-routes';
import { sandboxRoutes } from './http/sandbox-routes';
import { createHttpServer } from './http/server';
import { listen } from './runtime/listen';
import { loadTls } from './runtime/tls';
import type { Services } from './services';
import { Roster } from './tcp/roster';
import { createTcpServer } from './tcp/server';

export interface Ports {
  httpPort: number;
  tcpPort: number;
  adminPort: number;
  /** In the order of TILLGATE_TCP_PROFILES. */
  profilePorts: number[];
}

/** A node's ports. */
export function createListeners(config: Config, services: Services) {
  const tls = config.tls && loadTls(config.tls.certFile, config.tls.keyFile);
  const tlsOf = (name: string) => (config.tls?.listeners.includes(name) ? tls : undefined);
  const roster = new Roster(config.tcpLimits, services.metrics);

  function tcpServer(name: string, profileName: string) {
    const secureContext = tlsOf(name) && createSecureContext(tls);
    const { trustedProxies } = config;
    const options = { profile: loadProfile(profileName), secureContext, trustedProxies };
    return createTcpServer(options, roster, services);
  }

  const tcp = tcpServer('tcp', 'standard');
  const pages = [posPageRoutes, playgroundRoutes(tcp, Boolean(tlsOf('tcp')))];
  const http = createHttpServer(
    createApp(services, posRoutes, channelRoutes, reportRoutes, sandboxRoutes, ...pages),
    tlsOf('http'),
  );
  const others = config.tcpProfiles.map(({ port, profile }) => {
    return { port, server: tcpServer(String(port), profile) };
  });
  const admin = createHttpServer(
    createApp(services, adminRoutes, replayRoutes, adminPageRoutes),
    tlsOf('admin'),
  );
  services.traffic.watchConnections(http.server, roster);

  return {
    async open(): Promise<Ports> {
      const { host, adminHost } = config;
      return {
        httpPort: await listen(http.server, host, config.httpPort, 'TILLGATE_HTTP_PORT'),
        tcpPort: await listen(tcp, host, config.tcpPort, 'TILLGATE_TCP_PORT'),
        adminPort: await listen(admin.server, adminHost, config.adminPort, 'TILLGATE_ADMIN_PORT'),
        profilePorts: await Promise.all(
          others.map(({ server, port }) => listen(server, host, port, 'TILLGATE_TCP_PROFILES')),
        ),
      };
    },

    /** The admin port goes last, so that health and metrics can be read to the end. */
    async close(): Promise<void> {
      tcp.close();
      for (const { server } of others) server.close();
      await Promise.all([http.close(), roster.close()]);
      await admin.close();
    },
  };
}

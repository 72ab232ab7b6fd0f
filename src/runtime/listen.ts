import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { reasonOf, StartFailure } from './failure';

/** Room for every terminal of a large concentrator to reconnect at once. */
const BACKLOG = 4096;

/** Returns the bound port. `setting` is the variable that an operator would change. */
export async function listen(server: Server, host: string, port: number, setting: string) {
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), 'listening');
  } catch (error) {
    const inUse = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    throw new StartFailure(
      inUse
        ? `Port ${port} on ${host} is already in use. Free it, or set ${setting}.`
        : `Cannot listen on ${host}:${port} (${setting}): ${reasonOf(error)}`,
    );
  }
  return (server.address() as AddressInfo).port;
}

/** Where this machine finds a server that is bound to `host`. */
export const reachable = (host: string) =>
  host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;

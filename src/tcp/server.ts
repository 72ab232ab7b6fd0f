import { createServer, type Socket } from 'node:net';
import { type SecureContext, TLSSocket } from 'node:tls';
import { Codec } from '../frames/codec';
import type { Profile } from '../frames/profile';
import { isWithin, type Network, parseAddress } from '../merchants/networks';
import type { Services } from '../services';
import { Connection, type Listener } from './connection';
import { handlersFor } from './operations';
import { Proxied } from './proxied';
import { Replies } from './replies';
import type { Roster } from './roster';
import { readAsStream, readDirectly } from './sockets';
import { Trace } from './trace';

interface Options {
  profile: Profile;
  secureContext: SecureContext | undefined;
  trustedProxies: Network[];
}

// A reset is the peer's business, and 'close' follows it.
const ignore = () => {};

export function createTcpServer(options: Options, roster: Roster, services: Services) {
  const { profile, secureContext, trustedProxies } = options;
  const { access, log } = services;
  const codec = new Codec(profile);
  const listener: Listener = {
    codec,
    roster,
    access,
    log,
    handlers: handlersFor(services),
    replies: new Replies(codec, services),
    trace: new Trace(codec, access.traced, log),
  };

  function open(accepted: Socket, from: string | undefined, read: typeof readDirectly): void {
    const address = parseAddress(from);
    // A proxy carries everyone's connections, so its own address proves nothing.
    const provenAddress = address && !isWithin(address, trustedProxies) ? address : undefined;
    const receive = (bytes: string) => connection.receive(bytes);
    const socket = secureContext
      ? readAsStream(secure(accepted, from), receive)
      : read(accepted, receive).on('error', ignore);
    const connection = new Connection(socket, provenAddress, listener);
  }

  function secure(socket: Socket, address: string | undefined): Socket {
    const secured = new TLSSocket(socket, { isServer: true, secureContext });
    return secured.on('error', ({ code }: NodeJS.ErrnoException) => {
      if (!code?.startsWith('ERR_SSL')) return;
      roster.count('tls');
      log.warn('Closed a connection whose TLS failed', { detail: code, address });
    });
  }

  function isProxy(from: string | undefined): boolean {
    const address = trustedProxies.length > 0 && parseAddress(from);
    return address ? isWithin(address, trustedProxies) : false;
  }

  return createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    socket.on('error', ignore);
    if (trustedProxies.length > 0 && !socket.remoteAddress) {
      // Already reset, as a proxy's health check is. Its header could be neither trusted nor read.
      socket.destroy();
    } else if (!roster.makeRoom()) {
      roster.count('full');
      log.warn('Refused a connection: the node is full', { limit: roster.limits.maxConnections });
      socket.destroy();
    } else if (isProxy(socket.remoteAddress)) {
      new Proxied(socket, roster, log, (from) => open(socket, from, readAsStream));
    } else {
      open(socket, socket.remoteAddress, readDirectly);
    }
  });
}

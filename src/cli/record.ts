import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import net, { type Socket } from 'node:net';
import tls from 'node:tls';
import { countOf } from '../capture/count-of';
import { describeEndpoint } from '../capture/flows';
import { Recorder } from '../capture/recorder';
import { Codec } from '../frames/codec';
import { exampleFile, loadProfile } from '../frames/load-profile';
import { reasonOf, StartFailure } from '../runtime/failure';
import { listen } from '../runtime/listen';
import { clientTls } from '../runtime/tls';
import { type Address, USUAL_LISTENER } from './address';

export interface RecordOptions {
  listen?: Address;
  target?: Address;
  profile: string;
  tls?: boolean;
  ca?: string;
  listenCert?: string;
  listenKey?: string;
  force?: boolean;
}

const USUAL_OWN = { ...USUAL_LISTENER, port: 7701 };
/** Either side may finish sending and go on reading, and small writes must not be delayed. */
const SOCKET = { allowHalfOpen: true, noDelay: true };

const nameOf = ({ host, port }: Address) => describeEndpoint({ address: host, port });

export async function record(file: string, options: RecordOptions): Promise<void> {
  const { listen: own = USUAL_OWN, target = USUAL_LISTENER } = options;
  if (nameOf(own) === nameOf(target)) throw new StartFailure('--listen and --target must differ.');
  const codec = new Codec(loadProfile(options.profile));
  const connect = connectorOf(target, options);
  const server = serverOf(options);
  const port = await listen(server, own.host, own.port, '--listen');

  const descriptor = create(file, options.force);
  // With its extension, a profile of the user's own is never taken for the example of that name.
  const profileName = exampleFile(options.profile) ? options.profile : `${codec.profile.name}.yaml`;
  const recorder = new Recorder(descriptor, codec, profileName, console.error);
  server.on(options.listenCert ? 'secureConnection' : 'connection', (terminal: Socket) => {
    const gateway = connect();
    recorder.watch(terminal, gateway, nameOf(target));
    gateway.on('error', (error) => {
      console.error(`The connection to ${nameOf(target)} failed: ${reasonOf(error)}`);
      terminal.destroy();
    });
    terminal.on('error', () => gateway.destroy());
    terminal.pipe(gateway).pipe(terminal);
  });

  const stopped = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
  console.log(`Recording ${nameOf({ ...own, port })} to ${nameOf(target)}. Ctrl-C stops.`);
  await stopped;
  recorder.end();
  closeSync(descriptor);
  if (recorder.hasFailed) throw new StartFailure(`${file} could not be written to its end.`);
  const { frames, connections } = recorder;
  console.log(
    `${file} holds ${countOf(frames, 'frame')} in ${countOf(connections, 'connection')}.`,
  );
}

function create(file: string, force = false): number {
  try {
    return openSync(file, force ? 'w' : 'wx');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    throw new StartFailure(`${file} exists. Choose another name, or overwrite it with --force.`);
  }
}

function serverOf({ listenCert, listenKey }: RecordOptions): net.Server {
  if (!listenCert && !listenKey) return net.createServer(SOCKET);
  if (!listenCert || !listenKey) {
    throw new StartFailure('--listen-cert and --listen-key must be given together.');
  }
  return tls
    .createServer({ ...SOCKET, cert: readFileSync(listenCert), key: readFileSync(listenKey) })
    .on('tlsClientError', (error) => console.error(`A terminal's TLS failed: ${reasonOf(error)}`));
}

function connectorOf(target: Address, options: RecordOptions): () => Socket {
  const trust = clientTls(options);
  if (!trust) return () => net.connect({ ...SOCKET, ...target });
  const servername = net.isIP(target.host) ? undefined : target.host;
  return () => tls.connect({ ...SOCKET, ...target, ...trust, servername }).setNoDelay();
}

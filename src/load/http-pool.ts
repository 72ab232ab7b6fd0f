// A small HTTP/1.1 client. Node's own costs more for each request than the gateway spends on
// answering it, so a load test built on it would measure itself.
import net, { type Socket } from 'node:net';
import tls from 'node:tls';

export interface Response {
  status: number;
  /** One character to a byte. */
  body: string;
}

interface Job {
  text: string;
  deadlineMs: number;
  resolve(response: Response | undefined): void;
}

interface Connection {
  socket: Socket;
  job: Job | undefined;
  received: string;
}

const SWEEP_INTERVAL_MS = 250;
const MAX_RESPONSE_BYTES = 1 << 20;
const readBuffer = Buffer.alloc(64 * 1024);

/** Keep-alive connections, opened as needed, each with one request in flight. */
export class HttpPool {
  private readonly connections = new Set<Connection>();
  private readonly idle: Connection[] = [];
  private queued: Job[] = [];
  private readonly sweeper = setInterval(() => this.sweep(), SWEEP_INTERVAL_MS).unref();
  private readonly prefix: string;
  private readonly host: string;
  private closed = false;

  constructor(
    private readonly url: URL,
    private readonly maxConnections: number,
  ) {
    this.prefix = url.pathname.replace(/\/$/, '');
    this.host = url.host;
  }

  /** A POST if there is a body. Each header line ends in CRLF. Nothing if no response comes. */
  request(path: string, headers: string, body: string | undefined, timeoutMs: number) {
    const head = `${this.prefix}${path} HTTP/1.1\r\nHost: ${this.host}\r\n${headers}`;
    const text =
      body === undefined
        ? `GET ${head}\r\n`
        : `POST ${head}Content-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
    return new Promise<Response | undefined>((resolve) => {
      if (this.closed) return resolve(undefined);
      this.queued.push({ text, deadlineMs: performance.now() + timeoutMs, resolve });
      this.sendNext();
    });
  }

  close(): void {
    this.closed = true;
    clearInterval(this.sweeper);
    for (const job of this.queued.splice(0)) job.resolve(undefined);
    for (const { socket } of this.connections) socket.destroy();
  }

  private sendNext(): void {
    if (this.queued.length === 0) return;
    if (this.idle.length === 0 && this.connections.size >= this.maxConnections) return;
    const connection = this.idle.shift() ?? this.connect();
    connection.job = this.queued.shift()!;
    connection.socket.write(connection.job.text, 'latin1');
  }

  private connect(): Connection {
    const secure = this.url.protocol === 'https:';
    const host = this.url.hostname.replace(/^\[|\]$/g, '');
    const callback = (length: number) => {
      this.receive(connection, readBuffer.toString('latin1', 0, length));
      return true;
    };
    const port = Number(this.url.port || (secure ? 443 : 80));
    const options = { host, port, onread: { buffer: readBuffer, callback } };
    const socket = secure
      ? tls.connect({ ...options, servername: net.isIP(host) ? undefined : host })
      : net.connect(options);
    const connection: Connection = { socket, job: undefined, received: '' };
    const drop = () => this.drop(connection);
    socket.setNoDelay().on('error', drop).on('end', drop).on('close', drop);
    this.connections.add(connection);
    return connection;
  }

  private receive(connection: Connection, bytes: string): void {
    const { job } = connection;
    connection.received += bytes;
    if (!job || connection.received.length > MAX_RESPONSE_BYTES) return this.drop(connection);
    const response = parseResponse(connection.received);
    if (!response) return;
    connection.job = undefined;
    connection.received = '';
    job.resolve(response);
    if (response.isLast) return this.drop(connection);
    this.idle.push(connection);
    this.sendNext();
  }

  private drop(connection: Connection): void {
    if (!this.connections.delete(connection)) return;
    const place = this.idle.indexOf(connection);
    if (place >= 0) this.idle.splice(place, 1);
    connection.socket.destroy();
    connection.job?.resolve(undefined);
    this.sendNext();
  }

  private sweep(): void {
    const nowMs = performance.now();
    for (const job of this.queued) if (job.deadlineMs < nowMs) job.resolve(undefined);
    this.queued = this.queued.filter((job) => job.deadlineMs >= nowMs);
    for (const connection of this.connections) {
      if (connection.job && connection.job.deadlineMs < nowMs) this.drop(connection);
    }
  }
}

/** Nothing until it is all there. */
function parseResponse(text: string): (Response & { isLast: boolean }) | undefined {
  const bodyAt = text.indexOf('\r\n\r\n') + 4;
  if (bodyAt < 4) return undefined;
  const head = text.slice(0, bodyAt);
  const rest = text.slice(bodyAt);
  const status = Number(head.slice(9, 12));
  const isLast = /\nconnection: *close/i.test(head);

  const length = /\ncontent-length: *(\d+)/i.exec(head)?.[1];
  if (length) return rest.length < Number(length) ? undefined : { status, body: rest, isLast };
  // Only a proxy's error page ends with its connection, and its status says enough.
  if (!/\ntransfer-encoding: *chunked/i.test(head)) return { status, body: '', isLast: true };
  const body = joinChunks(rest);
  return body === undefined ? undefined : { status, body, isLast };
}

function joinChunks(text: string): string | undefined {
  let body = '';
  for (let at = 0; ;) {
    const dataAt = text.indexOf('\r\n', at) + 2;
    const size = parseInt(text.slice(at, dataAt), 16);
    if (dataAt < 2 || !(size >= 0) || text.length < dataAt + size + 2) return undefined;
    if (size === 0) return body;
    body += text.slice(dataAt, dataAt + size);
    at = dataAt + size + 2;
  }
}

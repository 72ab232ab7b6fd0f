import { type Dispatcher, Pool } from 'undici';
import {
  type Answer,
  type Credentials,
  type Link,
  noAnswer,
  PATIENCE_MS,
  type Request,
} from './link';

const MAX_RESPONSE_BYTES = 1 << 20;

/**
 * Keep-alive connections, opened as needed, each with one request in flight. It uses undici's
 * lowest API, since a load test that made a stream of each response would measure itself.
 */
export class HttpLink implements Link {
  private readonly pool: Pool;
  private readonly prefix: string;

  constructor(url: URL, maxConnections: number) {
    this.prefix = url.pathname.replace(/\/$/, '');
    this.pool = new Pool(url.origin, {
      connections: maxConnections,
      maxResponseSize: MAX_RESPONSE_BYTES,
    });
  }

  send({ posId, key }: Credentials, request: Request): Promise<Answer> {
    const [route, body] = routeOf(request);
    const path = `/v1/pos/${posId}${route}`;
    const headers = { Authorization: `Bearer ${key}` };
    if (body !== undefined) return this.post(path, headers, body);
    const heldMs = request.operation === 'wait' ? request.wait * 1000 : 0;
    return this.dispatch({ method: 'GET', path: this.prefix + path, headers }, heldMs);
  }

  post(path: string, headers: Record<string, string>, json: string): Promise<Answer> {
    return this.dispatch({
      method: 'POST',
      path: this.prefix + path,
      headers: { ...headers, 'Content-Type': 'application/json' },
      body: json,
    });
  }

  close(): void {
    void this.pool.destroy();
  }

  private dispatch(options: Dispatcher.DispatchOptions, heldMs = 0): Promise<Answer> {
    return new Promise((resolve) => {
      this.pool.dispatch(options, new Reception(resolve, PATIENCE_MS + heldMs));
    });
  }
}

/** Gathers one response. The pool's own time-outs would leave out the wait for a connection. */
class Reception implements Dispatcher.DispatchHandler {
  private readonly timer: NodeJS.Timeout;
  private readonly chunks: Buffer[] = [];
  private status = 0;
  private controller: Dispatcher.DispatchController | undefined;
  private lateness: Error | undefined;

  constructor(
    private readonly resolve: (answer: Answer) => void,
    timeoutMs: number,
  ) {
    this.timer = setTimeout(() => this.giveUp(), timeoutMs);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    // Aborting here would cost a connection for each request that timed out in the queue.
    if (this.lateness) throw this.lateness;
    this.controller = controller;
  }

  onResponseStart(_controller: unknown, status: number): void {
    this.status = status;
  }

  onResponseData(_controller: unknown, chunk: Buffer): void {
    this.chunks.push(chunk);
  }

  onResponseEnd(): void {
    this.finish(answerOf(this.status, Buffer.concat(this.chunks).toString()));
  }

  onResponseError(_controller: unknown, error: Error): void {
    this.finish(noAnswer(error));
  }

  private giveUp(): void {
    this.lateness = new Error('No answer in time.');
    this.controller?.abort(this.lateness);
    this.finish(noAnswer(this.lateness));
  }

  private finish(answer: Answer): void {
    clearTimeout(this.timer);
    this.resolve(answer);
  }
}

function routeOf(request: Request): [path: string, body?: string] {
  if (request.operation === 'create') {
    return ['/payments', JSON.stringify({ orderNo: request.orderNo, amount: request.amount })];
  }
  const path =
    'orderNo' in request ? `/orders/${request.orderNo}` : `/payments/${request.transactionNo}`;
  switch (request.operation) {
    case 'lookUp':
    case 'lookUpOrder':
      return [path];
    case 'wait':
      return [`${path}?after=${request.after}&wait=${request.wait}`];
    case 'confirm':
      return [`${path}/final`, ''];
    case 'cancel':
      return [`${path}/cancel`, ''];
    case 'refund': {
      const { refundNo, amount } = request;
      return [`${path}/refunds`, JSON.stringify({ refundNo, amount })];
    }
  }
}

type Body = { responseCode?: string; payment?: object; outcome?: string };

function answerOf(status: number, text: string): Answer {
  const foreign = () => ({ code: `HTTP ${status}`, fields: {} });
  try {
    const body = JSON.parse(text) as Body;
    const { responseCode, payment, outcome } = body;
    if (status >= 300) {
      return responseCode ? { code: responseCode, fields: { ...payment } } : foreign();
    }
    return { code: responseCode ?? '0000', fields: payment ? { ...payment, outcome } : body };
  } catch {
    return foreign();
  }
}

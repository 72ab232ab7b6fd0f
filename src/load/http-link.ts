import { HttpPool, type Response } from './http-pool';
import { type Answer, type Credentials, type Link, NO_ANSWER, type Request } from './link';
import { PATIENCE_MS, timeoutMsOf } from './link';

export class HttpLink implements Link {
  private readonly pool: HttpPool;

  constructor(url: URL, maxConnections: number) {
    this.pool = new HttpPool(url, maxConnections);
  }

  send({ posId, key }: Credentials, request: Request): Promise<Answer> {
    const [path, body] = routeOf(request);
    const headers = `Authorization: Bearer ${key}\r\n`;
    return this.pool
      .request(`/v1/pos/${posId}${path}`, headers, body, timeoutMsOf(request))
      .then(answerOf);
  }

  /** For playing a wallet. The body must be ASCII. */
  post(path: string, headers: Record<string, string>, body: string): Promise<Answer> {
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    return this.pool.request(path, lines.join(''), body, PATIENCE_MS).then(answerOf);
  }

  close(): void {
    this.pool.close();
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

function answerOf(response: Response | undefined): Answer {
  if (!response) return NO_ANSWER;
  const foreign = () => ({ code: `HTTP ${response.status}`, fields: {} });
  try {
    const body = JSON.parse(response.body) as Body;
    const { responseCode, payment, outcome } = body;
    if (response.status >= 300) {
      return responseCode ? { code: responseCode, fields: { ...payment } } : foreign();
    }
    return { code: responseCode ?? '0000', fields: payment ? { ...payment, outcome } : body };
  } catch {
    return foreign();
  }
}

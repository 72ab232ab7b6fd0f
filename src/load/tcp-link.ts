import type { Codec } from '../frames/codec';
import { type Exchange, TerminalClient } from '../tcp/client';
import type { LineOptions } from '../tcp/line';
import {
  type Answer,
  type Credentials,
  type Link,
  NO_ANSWER,
  noAnswer,
  PATIENCE_MS,
  type Request,
} from './link';

/** One connection for each terminal, as in the field. */
export class TcpLink implements Link {
  private readonly clients = new Map<string, TerminalClient>();
  private closed = false;

  constructor(
    private readonly codec: Codec,
    private readonly address: Pick<LineOptions, 'host' | 'port' | 'tls'>,
  ) {}

  send({ posId, key }: Credentials, request: Request): Promise<Answer> {
    if (this.closed) return Promise.resolve(NO_ANSWER);
    let client = this.clients.get(posId);
    if (!client) {
      const options = { ...this.address, timeoutMs: PATIENCE_MS, signOn: { posId, key } };
      this.clients.set(posId, (client = new TerminalClient(this.codec, options)));
    }
    return client.ask(request.operation, { posId, ...request }).then(answerOf, noAnswer);
  }

  close(): void {
    this.closed = true;
    for (const client of this.clients.values()) client.close();
  }
}

function answerOf({ reply: { problem, values } }: Exchange): Answer {
  const code = problem ? 'unreadable' : String(values.responseCode);
  return { code, fields: values };
}

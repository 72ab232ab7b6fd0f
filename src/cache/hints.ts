import type { RedisConfig } from '../config';
import { type Client, createClient } from './connection';
import { HINT_CHANNEL } from './formats';

export const HINT_PING_INTERVAL_MS = 5000;

/** Hears which payments have just changed, on any node. A hint may be lost, so errors are ignored. */
export class Hints {
  private readonly client: Client;

  constructor(config: RedisConfig, onHint: (transactionNo: string) => void) {
    this.client = createClient(config)
      .on('error', () => {})
      .on('ready', () => void this.client.subscribe(HINT_CHANNEL).catch(() => {}))
      .on('message', (_channel, key) => onHint(key.slice(key.lastIndexOf(':') + 1)));
    this.client.connect().catch(() => {});
  }

  /** A subscriber only listens, so without this it would never notice a dead connection. */
  async ping(): Promise<void> {
    await this.client.ping().catch(() => {});
  }

  close(): void {
    this.client.disconnect();
  }
}

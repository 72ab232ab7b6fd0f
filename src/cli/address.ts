// Readers of the options that name a place to connect to or listen on.
import { InvalidArgumentError } from 'commander';

export interface Address {
  host: string;
  port: number;
}

export function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError('Give a port number.');
}

export function address(text: string): Address {
  const [, host = '127.0.0.1', number] = /^(?:\[?([\w.:-]+?)\]?:)?(\d+)$/.exec(text) ?? [];
  if (!number) throw new InvalidArgumentError('Give HOST:PORT, or a port on this machine.');
  return { host, port: port(number) };
}

// Readers of the options that name a place to connect to or listen on.
import { InvalidArgumentError } from 'commander';
import { StartFailure } from '../runtime/failure';

export interface Address {
  host: string;
  port: number;
}

export const USUAL_LISTENER: Address = { host: '127.0.0.1', port: 7700 };

export function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError('Give a port number.');
}

export function address(text: string): Address {
  const [, host = USUAL_LISTENER.host, number] = /^(?:\[?([\w.:-]+?)\]?:)?(\d+)$/.exec(text) ?? [];
  if (!number) throw new InvalidArgumentError('Give HOST:PORT, or a port on this machine.');
  return { host, port: port(number) };
}

/** Without a closing slash, so that a path can follow. */
export function url(text: string): string {
  // Commander would quote the text, password and all.
  if (/[@?]/.test(text)) throw new StartFailure('A URL here must hold no login and no query.');
  if (/^https?:\/\/[^#]+$/i.test(text) && URL.canParse(text)) return text.replace(/\/+$/, '');
  throw new InvalidArgumentError('Give a URL such as http://127.0.0.1:8081.');
}

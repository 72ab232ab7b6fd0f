import { isIP, isIPv4 } from 'node:net';
import ipaddr from 'ipaddr.js';

export type Address = ipaddr.IPv4 | ipaddr.IPv6;
export type Network = [Address, number];

/** A dual-stack socket reports 10.0.0.1 as ::ffff:10.0.0.1; this undoes that. */
export function parseAddress(text: string | undefined): Address | undefined {
  // The general parser would read each new connection's address three times over.
  if (text && isIPv4(text)) return new ipaddr.IPv4(text.split('.').map(Number));
  return text && ipaddr.isValid(text) ? ipaddr.process(text) : undefined;
}

/** A CIDR, or one address. `isIP` keeps out spellings such as 010.1, which read as something else. */
export function parseNetwork(text: string): Network | undefined {
  const [host = '', prefix, extra] = text.split('/');
  const address = isIP(host) ? parseAddress(host) : undefined;
  if (!address || extra !== undefined || !/^\d{1,3}$/.test(prefix ?? '0')) return undefined;

  const writtenBits = isIP(host) === 4 ? 32 : 128;
  const bits = address.kind() === 'ipv4' ? 32 : 128;
  const length = Number(prefix ?? writtenBits) - (writtenBits - bits);
  return length >= 0 && length <= bits ? [address, length] : undefined;
}

export const isWithin = (address: Address, networks: readonly Network[]) =>
  networks.some(([base, length]) => base.kind() === address.kind() && address.match(base, length));

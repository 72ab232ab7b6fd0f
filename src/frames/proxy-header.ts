// The PROXY protocol, versions 1 and 2, by which a load balancer says whom a connection is from.
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

interface ProxyHeader {
  length: number;
  /** Absent where the proxy speaks for itself, as in a health check. */
  address: string | undefined;
}

type Result = ProxyHeader | 'incomplete' | 'invalid';

const V1_START = 'PROXY ';
const V1_MAX_LENGTH = 107;
const V1_LINE = /^PROXY TCP([46]) (\S+) (\S+) (\d{1,5}) (\d{1,5})$/;
const V2_START = '\r\n\r\n\0\r\nQUIT\n';
const V2_FIXED_LENGTH = 16;
const V2_MAX_LENGTH = 4096;
const V2_LOCAL = 0x20;
const V2_PROXY = 0x21;
/** By family and transport: TCP over IPv4 and over IPv6. */
const V2_ADDRESS_BYTES: Record<number, number> = { 0x11: 4, 0x21: 16 };

/** `stream` is the first bytes of a connection, as latin1. */
export function readProxyHeader(stream: string): Result {
  if (stream.startsWith(V1_START)) return readVersion1(stream);
  if (stream.startsWith(V2_START)) return readVersion2(stream);
  return V1_START.startsWith(stream) || V2_START.startsWith(stream) ? 'incomplete' : 'invalid';
}

function readVersion1(stream: string): Result {
  const end = stream.slice(0, V1_MAX_LENGTH).indexOf('\r\n');
  if (end < 0) return stream.length < V1_MAX_LENGTH ? 'incomplete' : 'invalid';
  const line = stream.slice(0, end);
  if (/^PROXY UNKNOWN( |$)/.test(line)) return { length: end + 2, address: undefined };
  const [, family, source = '', destination = '', ...ports] = V1_LINE.exec(line) ?? [];
  const isValid =
    [source, destination].every((address) => isIP(address) === Number(family)) &&
    ports.every((port) => Number(port) <= 65535);
  return isValid ? { length: end + 2, address: source } : 'invalid';
}

function readVersion2(stream: string): Result {
  if (stream.length < V2_FIXED_LENGTH) return 'incomplete';
  const command = stream.charCodeAt(12);
  const length = V2_FIXED_LENGTH + stream.charCodeAt(14) * 256 + stream.charCodeAt(15);
  if ((command !== V2_LOCAL && command !== V2_PROXY) || length > V2_MAX_LENGTH) return 'invalid';
  if (stream.length < length) return 'incomplete';

  const size = command === V2_PROXY ? V2_ADDRESS_BYTES[stream.charCodeAt(13)] : undefined;
  if (!size) return { length, address: undefined };
  // Two addresses and two ports.
  if (length < V2_FIXED_LENGTH + 2 * size + 4) return 'invalid';
  const source = Buffer.from(stream.slice(V2_FIXED_LENGTH, V2_FIXED_LENGTH + size), 'latin1');
  return { length, address: ipaddr.fromByteArray([...source]).toString() };
}

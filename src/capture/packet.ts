// From a captured packet to its TCP segment. Checksums are not looked at: a host that leaves them
// to its network card captures its own packets with wrong ones.
import { SocketAddress } from 'node:net';
import type { Endpoint } from './flows';

export interface Packet {
  bytes: Buffer;
  start: number;
  end: number;
  /** More than was captured, if the snap length cut it. */
  wireLength: number;
  linkType: number;
  atMs: number | null;
}

export interface Segment {
  /** The source and destination addresses, then the two ports, as they are in the packet. */
  route: string;
  seq: number;
  ack: number;
  flags: number;
  payloadStart: number;
  payloadEnd: number;
  /** Payload that was sent but not captured. */
  cutBytes: number;
  /** The rest of it is in further IP fragments. */
  fragmented: boolean;
}

export const FLAG = { fin: 1, syn: 2, rst: 4, ack: 16 };

const ETHER_TYPE = { ipv4: 0x0800, ipv6: 0x86dd, pppoe: 0x8864 };
const VLAN_TAGS = [0x8100, 0x88a8, 0x9100];
const PROTOCOL = { tcp: 6, fragment: 44, authentication: 51 };
const IPV6_OPTIONS = [0, 43, 60];
/** Through the flags. Options may be cut off without harm. */
const TCP_ESSENTIAL_BYTES = 14;

const RAW_IP = { headerBytes: 0 };
const LOOPBACK = { headerBytes: 4 };
const LINKS = new Map<number, { headerBytes: number; etherTypeAt?: number }>([
  [1, { headerBytes: 14, etherTypeAt: 12 }], // Ethernet
  [113, { headerBytes: 16, etherTypeAt: 14 }], // Linux cooked v1
  [276, { headerBytes: 20, etherTypeAt: 0 }], // Linux cooked v2
  [0, LOOPBACK],
  [108, LOOPBACK],
  ...[12, 14, 101, 228, 229].map((linkType) => [linkType, RAW_IP] as const),
]);

export const isKnownLink = (linkType: number) => LINKS.has(linkType);

/** Nothing, unless the packet is TCP with its headers captured. */
export function segmentOf(packet: Packet): Segment | undefined {
  const at = ipStartOf(packet);
  if (at === undefined || at + 20 > packet.end) return undefined;
  const version = packet.bytes[at]! >> 4;
  if (version === 4) return fromIpv4(packet, at);
  return version === 6 ? fromIpv6(packet, at) : undefined;
}

function ipStartOf({ bytes, start, end, linkType }: Packet): number | undefined {
  const link = LINKS.get(linkType);
  if (!link || start + link.headerBytes > end) return undefined;
  let at = start + link.headerBytes;
  if (link.etherTypeAt === undefined) return at;

  let etherType = bytes.readUInt16BE(start + link.etherTypeAt);
  for (; VLAN_TAGS.includes(etherType) && at + 4 <= end; at += 4) {
    etherType = bytes.readUInt16BE(at + 2);
  }
  if (etherType === ETHER_TYPE.pppoe) return at + 8;
  return etherType === ETHER_TYPE.ipv4 || etherType === ETHER_TYPE.ipv6 ? at : undefined;
}

const wireEndOf = ({ start, end, wireLength }: Packet) => Math.max(end, start + wireLength);

function fromIpv4(packet: Packet, at: number): Segment | undefined {
  const { bytes } = packet;
  const headerBytes = (bytes[at]! & 15) * 4;
  const fragment = bytes.readUInt16BE(at + 6);
  if (bytes[at + 9] !== PROTOCOL.tcp || headerBytes < 20 || fragment & 0x1fff) return undefined;
  // The length tells payload from Ethernet's padding. It is zero if the card was to split the packet.
  const length = bytes.readUInt16BE(at + 2);
  const ipEnd = length === 0 ? wireEndOf(packet) : at + length;
  const addresses = bytes.toString('latin1', at + 12, at + 20);
  return fromTcp(packet, addresses, at + headerBytes, ipEnd, (fragment & 0x2000) !== 0);
}

function fromIpv6(packet: Packet, ip: number): Segment | undefined {
  const { bytes, end } = packet;
  let protocol = bytes[ip + 6]!;
  let at = ip + 40;
  let fragmented = false;
  while (protocol !== PROTOCOL.tcp) {
    if (at + 8 > end) return undefined;
    let length = 8;
    if (IPV6_OPTIONS.includes(protocol)) length += bytes[at + 1]! * 8;
    else if (protocol === PROTOCOL.authentication) length += bytes[at + 1]! * 4;
    else if (protocol !== PROTOCOL.fragment || bytes.readUInt16BE(at + 2) >> 3) return undefined;
    else fragmented = (bytes[at + 3]! & 1) !== 0;
    protocol = bytes[at]!;
    at += length;
  }
  const length = bytes.readUInt16BE(ip + 4);
  const ipEnd = length === 0 ? wireEndOf(packet) : ip + 40 + length;
  return fromTcp(packet, bytes.toString('latin1', ip + 8, ip + 40), at, ipEnd, fragmented);
}

function fromTcp(
  packet: Packet,
  addresses: string,
  at: number,
  ipEnd: number,
  fragmented: boolean,
) {
  const { bytes, end } = packet;
  if (at + TCP_ESSENTIAL_BYTES > end) return undefined;
  const payloadStart = at + (bytes[at + 12]! >> 4) * 4;
  if (payloadStart < at + 20 || payloadStart > ipEnd) return undefined;
  const payloadEnd = Math.max(payloadStart, Math.min(ipEnd, end));
  const ports = String.fromCharCode(bytes[at]!, bytes[at + 1]!, bytes[at + 2]!, bytes[at + 3]!);
  return {
    route: addresses + ports,
    seq: bytes.readUInt32BE(at + 4),
    ack: bytes.readUInt32BE(at + 8),
    flags: bytes[at + 13]!,
    payloadStart,
    payloadEnd,
    cutBytes: ipEnd - payloadEnd,
    fragmented,
  };
}

/** The route of the packets that go the other way. */
export function reversed(route: string): string {
  const width = (route.length - 4) / 2;
  return route.slice(width, -4) + route.slice(0, width) + route.slice(-2) + route.slice(-4, -2);
}

export function sourceOf(route: string): Endpoint {
  const bytes = Buffer.from(route, 'latin1');
  const port = bytes.readUInt16BE(bytes.length - 4);
  if (bytes.length === 12) return { address: bytes.subarray(0, 4).join('.'), port };
  const groups = bytes.toString('hex', 0, 16).replace(/(.{4})(?!$)/g, '$1:');
  return { address: new SocketAddress({ address: groups, family: 'ipv6' }).address, port };
}

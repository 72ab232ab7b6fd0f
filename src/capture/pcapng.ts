import { BlockReader } from './block-reader';
import { timeOf } from './flows';

const BLOCK = { section: 0x0a0d0d0a, interface: 1, oldPacket: 2, simplePacket: 3, packet: 6 };
const OPTION = { end: 0, resolution: 9, offset: 14 };
const BYTE_ORDER_MAGIC = 0x1a2b3c4d;
const SHORTEST_BLOCK = 12;
const MAX_INTERFACES = 65_536;

interface Interface {
  linkType: number;
  snapLength: number;
  ticksPerSecond: bigint;
  offsetSeconds: number;
}

export const isPcapng = (head: Buffer) =>
  head.length >= 4 && head.readUInt32BE(0) === BLOCK.section;

export class PcapngReader extends BlockReader {
  private interfaces: Interface[] = [];

  protected lengthAt(at: number): number {
    if (!this.has(at, SHORTEST_BLOCK)) return SHORTEST_BLOCK;
    if (this.uint32(at) === BLOCK.section) {
      this.littleEndian = this.bytes.readUInt32LE(at + 8) === BYTE_ORDER_MAGIC;
      if (this.uint32(at + 8) !== BYTE_ORDER_MAGIC) {
        throw this.damaged('a section has no byte-order mark, as after a copy in text mode');
      }
    }
    const length = this.uint32(at + 4);
    if (length >= SHORTEST_BLOCK && length % 4 === 0) return length;
    throw this.damaged(`a block claims to be ${length} bytes long`);
  }

  protected read(at: number, length: number): void {
    const end = at + length - 4;
    if (this.uint32(end) !== length) throw this.damaged("a block's two lengths differ");
    const type = this.uint32(at);
    const body = at + 8;
    if (type === BLOCK.section) this.interfaces = [];
    else if (type === BLOCK.interface) this.readInterface(body, end);
    else if (type === BLOCK.packet || type === BLOCK.oldPacket) this.readPacket(type, body, end);
    else if (type === BLOCK.simplePacket) this.readSimplePacket(body, end);
  }

  private readInterface(body: number, end: number): void {
    this.require(body + 8, end);
    if (this.interfaces.length === MAX_INTERFACES) throw this.damaged('too many interfaces');
    const link = {
      linkType: this.uint16(body),
      snapLength: this.uint32(body + 4) || Infinity,
      ticksPerSecond: 1_000_000n,
      offsetSeconds: 0,
    };
    for (let at = body + 8; at + 4 <= end && this.uint16(at) !== OPTION.end;) {
      const [code, length, value] = [this.uint16(at), this.uint16(at + 2), at + 4];
      this.require(value + length, end);
      if (code === OPTION.resolution && length === 1) {
        const exponent = this.bytes[value]!;
        link.ticksPerSecond = (exponent & 0x80 ? 2n : 10n) ** BigInt(exponent & 0x7f);
      } else if (code === OPTION.offset && length === 8) {
        const read = this.littleEndian ? 'readBigInt64LE' : 'readBigInt64BE';
        link.offsetSeconds = Number(this.bytes[read](value));
      }
      at = value + Math.ceil(length / 4) * 4;
    }
    this.interfaces.push(link);
  }

  private readPacket(type: number, body: number, end: number): void {
    const start = body + 20;
    this.require(start, end);
    const link = this.interfaceOf(type === BLOCK.packet ? this.uint32(body) : this.uint16(body));
    const captured = this.uint32(body + 12);
    this.require(start + captured, end);
    const ticks = (BigInt(this.uint32(body + 4)) << 32n) + BigInt(this.uint32(body + 8));
    const { linkType, ticksPerSecond, offsetSeconds } = link;
    const seconds = Number(ticks / ticksPerSecond) + offsetSeconds;
    this.packets.add({
      bytes: this.bytes,
      start,
      end: start + captured,
      wireLength: this.uint32(body + 16),
      linkType,
      atMs: timeOf(seconds, Number(ticks % ticksPerSecond) / Number(ticksPerSecond)),
    });
  }

  private readSimplePacket(body: number, end: number): void {
    const start = body + 4;
    this.require(start, end);
    const { linkType, snapLength } = this.interfaceOf(0);
    const wireLength = this.uint32(body);
    this.packets.add({
      bytes: this.bytes,
      start,
      end: Math.min(end, start + wireLength, start + snapLength),
      wireLength,
      linkType,
      atMs: null,
    });
  }

  private interfaceOf(index: number): Interface {
    const link = this.interfaces[index];
    if (!link) throw this.damaged(`a packet names interface ${index}, which is not described`);
    return link;
  }

  private require(needed: number, end: number): void {
    if (needed > end) throw this.damaged('a block is too short for what it holds');
  }
}

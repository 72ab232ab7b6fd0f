import { BlockReader } from './block-reader';
import { timeOf } from './flows';

const FILE_HEADER_BYTES = 24;

/** By the file's first four bytes. The last is the "modified" format of some routers. */
const FORMATS = new Map([
  [0xa1b2c3d4, { ticksPerSecond: 1e6, headerBytes: 16 }],
  [0xa1b23c4d, { ticksPerSecond: 1e9, headerBytes: 16 }],
  [0xa1b2cd34, { ticksPerSecond: 1e6, headerBytes: 24 }],
]);

const formatAt = (bytes: Buffer, at: number) =>
  FORMATS.get(bytes.readUInt32LE(at)) ?? FORMATS.get(bytes.readUInt32BE(at));

export const isPcap = (head: Buffer) => head.length >= 4 && formatAt(head, 0) !== undefined;

export class PcapReader extends BlockReader {
  private format = { ticksPerSecond: 0, headerBytes: 0 };
  private linkType = 0;

  protected lengthAt(at: number): number {
    if (!this.has(at, 16)) return 16;
    // A file header can come again, where rotated files were joined with cat.
    if (formatAt(this.bytes, at)) return FILE_HEADER_BYTES;
    return this.format.headerBytes + this.uint32(at + 8);
  }

  protected read(at: number, length: number): void {
    const { bytes } = this;
    const format = formatAt(bytes, at);
    if (format) {
      this.format = format;
      this.littleEndian = FORMATS.has(bytes.readUInt32LE(at));
      // The upper bits describe the frame check sequence.
      this.linkType = this.uint32(at + 20) & 0xffff;
      return;
    }
    this.packets.add({
      bytes,
      start: at + this.format.headerBytes,
      end: at + length,
      wireLength: this.uint32(at + 12),
      linkType: this.linkType,
      atMs: timeOf(this.uint32(at), this.uint32(at + 4) / this.format.ticksPerSecond),
    });
  }
}

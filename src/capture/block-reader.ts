import { CaptureError, type CaptureSink, type Reader } from './flows';
import { Reassembly } from './reassembly';

/** Far above any packet, even one that the network card was left to split. */
const MAX_BLOCK_BYTES = 16 * 1024 * 1024;

/** What pcap and pcapng share: blocks that state their own length, in either byte order. */
export abstract class BlockReader implements Reader {
  protected readonly packets: Reassembly;
  protected littleEndian = true;
  protected bytes: Buffer = Buffer.alloc(0);
  private waiting: Buffer[] = [];
  private waitingBytes = 0;
  private neededBytes = 0;
  private position = 0;

  constructor(private readonly sink: CaptureSink) {
    this.packets = new Reassembly(sink);
  }

  /** The length of the block at `at`, or of as much of it as is needed to tell. */
  protected abstract lengthAt(at: number): number;
  protected abstract read(at: number, length: number): void;

  push(chunk: Buffer): void {
    this.waiting.push(chunk);
    this.waitingBytes += chunk.length;
    if (this.waitingBytes < this.neededBytes) return;

    const bytes = (this.bytes = Buffer.concat(this.waiting));
    let at = 0;
    for (;;) {
      const length = (this.neededBytes = this.lengthAt(at));
      if (length > MAX_BLOCK_BYTES) throw this.damaged(`a block claims to be ${length} bytes long`);
      if (at + length > bytes.length) break;
      this.read(at, length);
      at += length;
      this.position += length;
    }
    this.waiting = [bytes.subarray(at)];
    this.waitingBytes = bytes.length - at;
  }

  end(): void {
    if (this.waitingBytes > 0) {
      this.sink.note(
        `The file ends inside the block at byte ${this.position}, after packet ` +
          `${this.packets.count}: it was cut off while being written or copied.`,
      );
    }
    this.packets.end();
  }

  abandon(): void {
    this.packets.endConnections();
  }

  protected has(at: number, length: number): boolean {
    return at + length <= this.bytes.length;
  }

  protected uint16(at: number): number {
    return this.littleEndian ? this.bytes.readUInt16LE(at) : this.bytes.readUInt16BE(at);
  }

  protected uint32(at: number): number {
    return this.littleEndian ? this.bytes.readUInt32LE(at) : this.bytes.readUInt32BE(at);
  }

  protected damaged(what: string): CaptureError {
    return new CaptureError(
      `The file is damaged at byte ${this.position}, after packet ${this.packets.count}: ${what}.`,
    );
  }
}

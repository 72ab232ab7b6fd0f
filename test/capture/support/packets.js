// Builds captures: TCP segments, the packets around them, and the files around those.
const ipaddr = require('ipaddr.js');

const FLAGS = { fin: 1, syn: 2, rst: 4, ack: 16 };
const START_MS = Date.parse('2027-01-02T03:04:05Z');
const TERMINAL = { address: '192.0.2.10', port: 40000 };
const GATEWAY = { address: '192.0.2.1', port: 7700 };

/** Numbers of the given widths in bytes, as `[width, value]`. */
function pack(isLittleEndian, ...numbers) {
  const bytes = Buffer.allocUnsafe(numbers.reduce((sum, [width]) => sum + width, 0));
  let at = 0;
  for (const [width, value] of numbers) {
    at = isLittleEndian ? bytes.writeUIntLE(value, at, width) : bytes.writeUIntBE(value, at, width);
  }
  return bytes;
}

const addressBytes = new Map();
function bytesOf({ address }) {
  if (!addressBytes.has(address)) {
    addressBytes.set(address, Buffer.from(ipaddr.parse(address).toByteArray()));
  }
  return addressBytes.get(address);
}

const network = (...numbers) => pack(false, ...numbers);

/** One connection's segments. Side 0 is the terminal. `clock` may be shared between connections. */
class TcpTalk {
  segments = [];

  constructor({ ends = [TERMINAL, GATEWAY], seqs = [1000, 5000], clock = { ms: START_MS } } = {}) {
    Object.assign(this, { ends, seqs: [...seqs], clock });
  }

  open() {
    return this.add(0, '', FLAGS.syn)
      .add(1, '', FLAGS.syn | FLAGS.ack)
      .add(0, '');
  }

  /** `bytes` is latin1, and goes in segments of the given sizes, used in turn. */
  send(side, bytes, sizes = [1460]) {
    for (let at = 0, turn = 0; at < bytes.length; turn++) {
      this.add(side, bytes.slice(at, (at += sizes[turn % sizes.length])));
    }
    return this;
  }

  /** Each turn is `[side, bytes]`. */
  say(turns, sizes) {
    for (const [side, bytes] of turns) this.send(side, bytes, sizes);
    return this;
  }

  close() {
    const fin = FLAGS.fin | FLAGS.ack;
    return this.add(0, '', fin).add(1, '', fin).add(0, '');
  }

  add(side, payload, flags = FLAGS.ack) {
    const { ends, seqs } = this;
    const [from, to] = [ends[side], ends[1 - side]];
    const ack = flags & FLAGS.ack ? seqs[1 - side] : 0;
    this.segments.push({
      from,
      to,
      seq: seqs[side],
      ack,
      flags,
      payload,
      atMs: (this.clock.ms += 1),
    });
    seqs[side] += payload.length + (flags & (FLAGS.syn | FLAGS.fin) ? 1 : 0);
    return this;
  }
}

function ipPacket({ from, to, seq, ack, flags, payload, protocol = 6 }, isOffloaded) {
  const tcp = Buffer.concat([
    network([2, from.port], [2, to.port], [4, seq >>> 0], [4, ack >>> 0]),
    network([1, 5 << 4], [1, flags], [2, 65535], [4, 0]),
    Buffer.from(payload, 'latin1'),
  ]);
  const addresses = [from, to].map(bytesOf);
  const length = (counted) => [2, isOffloaded ? 0 : counted];
  const header = from.address.includes(':')
    ? network([4, 6 * 2 ** 28], length(tcp.length), [1, protocol], [1, 64])
    : network([2, 0x4500], length(20 + tcp.length), [4, 0x4000], [1, 64], [1, protocol], [2, 0]);
  return Buffer.concat([header, ...addresses, tcp]);
}

const zeros = (count) => Buffer.alloc(count);
const VLAN_TAGS = network([2, 0x88a8], [2, 7], [2, 0x8100], [2, 42]);
const ETHERNET_MIN_BYTES = 60;

/** Each link's type, and its header for an EtherType. */
const LINKS = {
  ethernet: [1, (type) => [zeros(12), network([2, type])]],
  vlan: [1, (type) => [zeros(12), VLAN_TAGS, network([2, type])]],
  cooked1: [113, (type) => [network([2, 0], [2, 1], [2, 6]), zeros(8), network([2, type])]],
  cooked2: [276, (type) => [network([2, type], [2, 0], [4, 1], [2, 1], [1, 0], [1, 6]), zeros(8)]],
  loopback: [0, (type) => [pack(true, [4, type === 0x0800 ? 2 : 30])]],
  raw: [101, () => []],
};

function packetOf(segment, { link = 'ethernet', offloaded = false }) {
  const [linkType, headerOf] = LINKS[link];
  const etherType = segment.from.address.includes(':') ? 0x86dd : 0x0800;
  const isOffloaded = offloaded && segment.payload.length > 6;
  const packet = Buffer.concat([...headerOf(etherType), ipPacket(segment, isOffloaded)]);
  const padding = linkType === 1 ? Math.max(0, ETHERNET_MIN_BYTES - packet.length) : 0;
  return Buffer.concat([packet, Buffer.alloc(padding, '0')]);
}

function pcapHeader({ link = 'ethernet', bigEndian, nanoseconds, snapLength = 262144 } = {}) {
  const magic = [4, nanoseconds ? 0xa1b23c4d : 0xa1b2c3d4];
  return pack(
    !bigEndian,
    magic,
    [2, 2],
    [2, 4],
    [4, 0],
    [4, 0],
    [4, snapLength],
    [4, LINKS[link][0]],
  );
}

function pcapRecord(segment, options = {}) {
  const packet = packetOf(segment, options);
  const kept = packet.subarray(0, options.snapLength);
  const fraction = Math.round((segment.atMs % 1000) * (options.nanoseconds ? 1e6 : 1e3));
  const time = [
    [4, Math.floor(segment.atMs / 1000)],
    [4, fraction],
  ];
  return Buffer.concat([
    pack(!options.bigEndian, ...time, [4, kept.length], [4, packet.length]),
    kept,
  ]);
}

const pcap = (segments, options) =>
  Buffer.concat([pcapHeader(options), ...segments.map((segment) => pcapRecord(segment, options))]);

/** One section. Packets take turns among the `interfaces`, each `{link, resolution}`. */
function pcapng(segments, { bigEndian, interfaces = [{}] } = {}) {
  const numbers = (...list) => pack(!bigEndian, ...list);
  function block(type, ...parts) {
    const body = Buffer.concat(parts);
    const length = 12 + Math.ceil(body.length / 4) * 4;
    const padding = zeros(length - 12 - body.length);
    return Buffer.concat([numbers([4, type], [4, length]), body, padding, numbers([4, length])]);
  }
  const described = interfaces.map(({ link = 'ethernet', resolution = 6 }) => {
    const option = numbers([2, 9], [2, 1], [1, resolution], [3, 0], [4, 0]);
    return block(1, numbers([2, LINKS[link][0]], [2, 0], [4, 0]), option);
  });
  const packets = segments.map((segment, index) => {
    const id = index % interfaces.length;
    const { resolution = 6 } = interfaces[id];
    const perSecond = (resolution & 0x80 ? 2n : 10n) ** BigInt(resolution & 0x7f);
    const ticks = (BigInt(segment.atMs) * perSecond + 999n) / 1000n;
    const packet = packetOf(segment, interfaces[id]);
    const time = [ticks >> 32n, ticks & 0xffffffffn].map((half) => [4, Number(half)]);
    return block(6, numbers([4, id], ...time, [4, packet.length], [4, packet.length]), packet);
  });
  const section = block(
    0x0a0d0d0a,
    numbers([4, 0x1a2b3c4d], [2, 1], [2, 0]),
    Buffer.alloc(8, 0xff),
  );
  const statistics = block(5, zeros(12));
  return Buffer.concat([section, ...described, ...packets, statistics]);
}

module.exports = {
  FLAGS,
  GATEWAY,
  START_MS,
  TERMINAL,
  TcpTalk,
  pcap,
  pcapHeader,
  pcapng,
  pcapRecord,
};

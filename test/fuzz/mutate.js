const MAX_BYTES = 256 * 1024;
const EDGES = [
  0, 1, 0x7f, 0x80, 0xff, 0x7fff, 0xffff, 0xffffff, 0x7fffffff, 0x80000000, 0xffffffff,
];

/** Returns `below(limit)`, which gives the same numbers for the same seed. */
function randomOf(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * limit);
  };
}

function mutateOnce(bytes, seeds, below) {
  const pick = (items) => items[below(items.length)];
  const at = below(bytes.length);
  const length = 1 + below(pick([4, 64, 1024]));
  const replace = (count, ...parts) =>
    Buffer.concat([bytes.subarray(0, at), ...parts, bytes.subarray(at + count)]);
  const edge = Buffer.alloc(4);
  edge[pick(['writeUInt32LE', 'writeUInt32BE'])](pick(EDGES));
  const other = pick(seeds);

  // Those that keep the length come more often, since a shifted file is refused at once.
  const flip = () => replace(1, Buffer.of(bytes[at] ^ (1 << below(8))));
  const borrow = () => replace(1, Buffer.of(pick(bytes)));
  const overwrite = (count) => () => replace(count, edge.subarray(0, count));
  return pick([
    ...[flip, flip, flip, borrow, borrow, overwrite(1), overwrite(2), overwrite(4)],
    () => replace(length),
    () => replace(0, other.subarray(below(other.length)).subarray(0, length)),
    () => replace(0, ...Array(1 + below(200)).fill(bytes.subarray(at, at + length))),
    () => pick([bytes.subarray(0, at), Buffer.concat([bytes, other])]),
  ])().subarray(0, MAX_BYTES);
}

function mutate(seeds, below) {
  let bytes = seeds[below(seeds.length)];
  for (let left = 1 + below(2 ** below(6)); left > 0; left--)
    bytes = mutateOnce(bytes, seeds, below);
  return bytes;
}

module.exports = { MAX_BYTES, mutate, randomOf };

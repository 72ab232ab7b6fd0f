// The text formats, from turns of `[side, bytes]`.
const hex = (bytes) => Buffer.from(bytes, 'latin1').toString('hex');
const chunksOf = (text, size) => text.match(new RegExp(`[^]{1,${size}}`, 'g'));
const RULE = '='.repeat(67);

const asTshark = (form, lines) =>
  ['', RULE, `Follow: tcp,${form}`, 'Filter: tcp.stream eq 0']
    .concat('Node 0: 192.0.2.10:40000', 'Node 1: 192.0.2.1:7700', lines, RULE, '')
    .join('\n');

function dumpLines(turns, indent) {
  const offsets = [0, 0];
  return turns.flatMap(([side, bytes]) =>
    chunksOf(bytes, 16).map((row) => {
      const offset = offsets[side].toString(16).toUpperCase().padStart(8, '0');
      offsets[side] += row.length;
      const pairs = chunksOf(hex(row), 16).map((half) => chunksOf(half, 2).join(' '));
      const text = row.replace(/[^ -~]/g, '.');
      return `${side ? indent : ''}${offset}  ${pairs.join('  ').padEnd(50)}${text}`;
    }),
  );
}

const FOLLOW_EXPORTS = {
  'tshark hex': (turns) => asTshark('hex', dumpLines(turns, '\t')),
  'tshark raw': (turns) =>
    asTshark(
      'raw',
      turns.map(([side, bytes]) => (side ? '\t' : '') + hex(bytes)),
    ),
  'Wireshark hex dump': (turns) => `${dumpLines(turns, '    ').join('\n')}\n`,
  'C arrays': (turns) =>
    turns
      .map(([side, bytes], index) => {
        const rows = chunksOf(hex(bytes), 16).map((row) => `0x${chunksOf(row, 2).join(', 0x')}`);
        return `char peer${side}_${index}[] = { /* Packet ${index} */\n${rows.join(', \n')} };\n`;
      })
      .join(''),
  YAML: (turns) =>
    'peers:\n  - peer: 0\n    host: 192.0.2.10\n    port: 40000\n' +
    '  - peer: 1\n    host: 192.0.2.1\n    port: 7700\npackets:\n' +
    turns
      .map(([side, bytes], index) => {
        const rows = chunksOf(Buffer.from(bytes, 'latin1').toString('base64'), 76);
        const head = `  - packet: ${index}\n    peer: ${side}\n    timestamp: ${1798859045 + index}.5\n`;
        return `${head}    data: !!binary |\n      ${rows.join('\n      ')}\n`;
      })
      .join(''),
};

/** A turn may name its connection as a third item. */
function recording(turns, { profile = 'standard', stepMs = 10 } = {}) {
  const lines = ['tillgate recording 1', `profile ${profile}`];
  const opened = new Set();
  for (const [index, [side, bytes, connection = 0]] of turns.entries()) {
    const start = `${new Date(1798859045000 + index * stepMs).toISOString()} ${connection}`;
    if (!opened.has(connection)) lines.push(`${start} open 192.0.2.10:40000 192.0.2.1:7700`);
    opened.add(connection);
    const text = bytes.replace(/[^ !#-[\]-~]/g, (byte) => `\\x${hex(byte)}`);
    lines.push(`${start} ${side ? '<' : '>'} "${text}"`);
  }
  return `${lines.join('\n')}\n`;
}

module.exports = { FOLLOW_EXPORTS, hex, recording };

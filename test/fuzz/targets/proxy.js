// The PROXY reader decides within its limit, and the same way however the bytes arrive.
const assert = require('node:assert/strict');
const { isIP } = require('node:net');
const { readProxyHeader } = require('../../../dist/frames/proxy-header');

const V2 = '0d0a0d0a000d0a515549540a';
const MAX_HEADER_BYTES = 4096;

const seeds = () => [
  Buffer.from('PROXY TCP4 10.0.0.1 10.0.0.2 4000 7700\r\n0000'),
  Buffer.from('PROXY TCP6 2001:db8::1 ::ffff:10.0.0.2 4000 7700\r\n'),
  Buffer.from('PROXY UNKNOWN\r\n'),
  Buffer.from(`${V2}2111000c0a0000010a0000020fa01e14`, 'hex'),
  Buffer.from(`${V2}21210028${'20010db8'.repeat(8)}0fa01e1404000100`, 'hex'),
  Buffer.from(`${V2}20000000`, 'hex'),
];

function run(bytes) {
  const stream = bytes.toString('latin1');
  const header = readProxyHeader(stream);
  const ofPart = readProxyHeader(stream.slice(0, (bytes.at(-1) ?? 0) % 64));
  if (ofPart !== 'incomplete') assert.deepEqual(ofPart, header);
  if (header === 'incomplete') assert(stream.length < MAX_HEADER_BYTES);
  if (typeof header === 'string') return;
  assert(header.address === undefined || isIP(header.address));
  assert.deepEqual(readProxyHeader(stream.slice(0, header.length)), header);
  assert.equal(readProxyHeader(stream.slice(0, header.length - 1)), 'incomplete');
}

module.exports = { run, seeds };

const fs = require('node:fs');
const fc = require('fast-check');
const { Codec } = require('../../src/frames/codec');
const { exampleFile, loadProfile, parseProfile } = require('../../src/frames/load-profile');
const { maskKeys } = require('../../src/frames/mask');
const { hasControlBytes } = require('../../src/frames/profile');
const { Splitter } = require('../../src/frames/splitter');
const { EXAMPLES, KEY, PAYMENT, REQUEST } = require('./samples');

const RUNS = { seed: 5, numRuns: 100 };

const id = (length) => fc.stringMatching(new RegExp(`^[A-Za-z0-9][\\w.-]{0,${length - 1}}$`));
const time = fc
  .integer({ min: 1e9, max: 4e9 })
  .map((seconds) => new Date(1000 * seconds).toISOString());
const hex = fc.stringMatching(/^[0-9a-f]{4}$/);
const anyValues = fc.record({
  seq: fc.nat(999_999),
  posId: id(16),
  key: id(64),
  orderNo: id(32),
  refundNo: id(32),
  approvalNo: fc.option(id(32), { nil: undefined }),
  transactionNo: fc.stringMatching(/^[1-9]\d{19}$/),
  amount: fc.integer({ min: 1, max: 999_999_999_999 }),
  description: fc.stringMatching(/^([가-힣A-Z][가-힣a-z ]{0,17}[가-힣])$/u),
  after: fc.nat(9999),
  wait: fc.nat(60),
  statusVersion: fc.integer({ min: 1, max: 9999 }),
  responseCode: fc.constantFrom('0000', '1000', '2001', '2004', '4000', '4010', '4042', '5030'),
  status: fc.constantFrom('PENDING', 'APPROVED', 'DECLINED', 'EXPIRED', 'REVERSED', 'REFUNDED'),
  stage: fc.constantFrom('ISSUED', 'SCANNED', 'AUTHORIZING', 'APPROVED', 'CONFIRMED', 'CLOSED'),
  state: fc.constantFrom('PENDING', 'SUCCEEDED', 'FAILED'),
  qr: id(170),
  ...{ source: hex, destination: hex },
  ...{ sentAt: time, createdAt: time, approvedAt: time, expiresAt: time },
});

function piecesOf(profile, chunks) {
  const splitter = new Splitter(profile);
  return chunks.flatMap((chunk) => {
    splitter.push(chunk);
    const pieces = [];
    for (let piece; (piece = splitter.next());) pieces.push(piece.bytes);
    return pieces;
  });
}

describe.each(EXAMPLES)('%s', (name) => {
  const codec = new Codec(loadProfile(name));
  const { profile } = codec;
  const anyType = fc.constantFrom(...profile.messages.keys());

  function expectValues(decoded, values) {
    expect(decoded.problem).toBeUndefined();
    for (const { name, role, format, value, instant } of codec.fieldsOf(decoded)) {
      if (role !== 'value' || !(name in values)) continue;
      if (format !== 'time') expect([name, value]).toEqual([name, values[name]]);
      else {
        const precisionMs = value.length === 6 ? 86_400_000 : 1000;
        const lostMs = Date.parse(values[name]) - Date.parse(instant);
        expect(Math.floor(lostMs / precisionMs)).toBe(0);
      }
    }
  }

  test('decoding gives the values that were encoded', () => {
    const property = fc.property(anyType, anyValues, (type, values) => {
      const request = codec.decodeRequest(codec.encodeRequest(type, values));
      expect(request.type).toBe(type);
      expectValues(request, values);
      const reply = codec.decodeReply(codec.encodeReply(request, values));
      expectValues(reply, values);
      expect(codec.answers(reply, request)).toBe(true);
    });
    fc.assert(property, RUNS);
  });

  test('any chunking gives the same frames', () => {
    const frame = fc.tuple(anyType, anyValues).map((given) => codec.encodeRequest(...given));
    const control = fc.constantFrom(...'\x04\x05\x06\x15');
    const piece = hasControlBytes(profile.conversation) ? fc.oneof(frame, control) : frame;
    const sizes = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1 });
    const property = fc.property(fc.array(piece, { maxLength: 5 }), sizes, (pieces, sizes) => {
      const chunks = [];
      for (let rest = pieces.join(''); rest; rest = rest.slice(chunks.at(-1).length)) {
        chunks.push(rest.slice(0, sizes[chunks.length % sizes.length]));
      }
      expect(piecesOf(profile, chunks)).toEqual(pieces);
    });
    fc.assert(property, RUNS);
  });

  test('a key is masked in any request, which stays a sound frame', () => {
    for (const { type, operation } of profile.messages.values()) {
      const key = operation === 'signOn' ? 'a-key-of-any-form' : KEY.slice(0, 32);
      const frame = codec.encodeRequest(type, { ...REQUEST, key, orderNo: key });
      const splitter = new Splitter(profile);
      splitter.push(maskKeys(codec, frame));
      expect(splitter.next()).toEqual({ kind: 'frame', bytes: expect.not.stringContaining(key) });
    }
  });
});

describe('text', () => {
  const codec = new Codec(loadProfile('standard'));
  const create = (values) => codec.encodeRequest('PC', { ...REQUEST, ...values });

  test("is padded in bytes, and CP949's extra syllables are kept", () => {
    const frame = create({ description: '똠가' });
    expect(frame.slice(72)).toBe('\x8c\x63\xb0\xa1'.padEnd(40));
    expect(codec.decodeRequest(frame).values.description).toBe('똠가');
  });

  test('is cut between characters', () => {
    const description = `a${'가'.repeat(30)}`;
    expect(create({ description }).slice(72)).toBe(`a${'\xb0\xa1'.repeat(19)} `);
  });

  test('that a terminal cut through its last character is read without it', () => {
    const frame = `${create().slice(0, 72)}a${'\xb0\xa1'.repeat(19)}\xb0`;
    expect(codec.decodeRequest(frame).values.description).toBe(`a${'가'.repeat(19)}`);
  });

  test.each([
    [{ orderNo: 'x'.repeat(33) }, 'orderNo does not fit'],
    [{ amount: 1e12 }, 'amount does not fit'],
    [{ amount: '12,000' }, 'amount must be digits'],
    [{ orderNo: '주문' }, 'orderNo must be ASCII'],
  ])('is all that is ever cut or changed: %j', (values, words) => {
    expect(() => create(values)).toThrow(words);
  });
});

test('a frame that never ends is given up at 16 KiB', () => {
  const splitter = new Splitter(loadProfile('stx-lrc'));
  splitter.push('\x02'.padEnd(16_385, 'x'));
  expect(splitter.next()).toBeUndefined();
  expect(splitter.broken).toMatch(/at most 16384 bytes/);
});

test("times are in the profile's zone", () => {
  const codec = new Codec(loadProfile('van-enq'));
  const request = codec.decodeRequest(codec.encodeRequest('Q20', REQUEST));
  const reply = codec.encodeReply(request, { ...PAYMENT, approvedAt: '2026-12-31T15:00:09.999Z' });
  expect(reply).toContain('\x1c270101000009\x1c');
});

describe('a code that shares its word is read as the one that fits the reply', () => {
  const words = 'words: { responseCode: { 0000: PAID, 1000: WAIT, otherwise: NO } }';
  const source = fs.readFileSync(exampleFile('standard'), 'utf8') + words;
  const withStatus = new Codec(parseProfile(source, 'my.yaml'));
  const withoutStatus = new Codec(parseProfile(source.replace(/.*name: status,.*/, ''), 'my.yaml'));
  const closed = (status, approvalNo) => ({ ...PAYMENT, status, approvalNo });

  test.each([
    ['a refused sign-on', withStatus, 'SO', {}, '4000'],
    ['a lookup that shows no payment', withStatus, 'PL', {}, '4000'],
    ['an expired payment', withStatus, 'PL', closed('EXPIRED'), '2002'],
    ['a FINAL for a declined payment', withStatus, 'OK', closed('DECLINED'), '4000'],
    ['an unpaid payment with an approval', withoutStatus, 'PL', closed('', 'A1'), '2004'],
    ['an unpaid payment with none', withoutStatus, 'PL', closed(''), '2001'],
  ])('%s', (_, codec, type, values, expected) => {
    const request = codec.decodeRequest(codec.encodeRequest(type, REQUEST));
    const reply = codec.encodeReply(request, { ...values, responseCode: '4090' });
    expect(reply.slice(28, 32)).toBe('NO  ');
    expect(codec.decodeReply(reply, request).values.responseCode).toBe(expected);
  });
});

const fs = require('node:fs');
const Ajv = require('ajv');
const YAML = require('yaml');
const { Codec } = require('../../src/frames/codec');
const { exampleFile, exampleNames, parseProfile } = require('../../src/frames/load-profile');
const { jsonSchema } = require('../../src/frames/profile-schema');
const { runTillgate } = require('../support');
const { EXAMPLES, WORKED_EXAMPLE } = require('./samples');

const sourceOf = (name) => fs.readFileSync(exampleFile(name), 'utf8');

test('the six examples and their schema are shipped', () => {
  expect(exampleNames()).toEqual(EXAMPLES);
  expect(require('../../package.json').files).toContain('profiles');
  // To renew it: tillgate profile schema > profiles/profile.schema.json
  expect(require('../../profiles/profile.schema.json')).toEqual(jsonSchema());
});

test.each([
  ...EXAMPLES.map((name) => [name, sourceOf(name)]),
  ["the manual's profile", WORKED_EXAMPLE],
])('an editor that has the schema accepts %s, and finds a misspelt setting', (_, source) => {
  const validate = new Ajv({ strict: false, unicodeRegExp: true }).compile(jsonSchema());
  validate(YAML.parse(source));
  expect(validate.errors).toBeNull();
  expect(validate(YAML.parse(source.replace('width:', 'widht:')))).toBe(false);
});

// prettier-ignore
test.each([
  ['standard', 'status, width: 10', 'status, width: 7', 'groups.payment.status is too narrow: it has 7 bytes, and needs 8'],
  ['standard', 'qr, width: 512', 'qr, width: 100', 'messages.PC.reply.qr is too narrow'],
  ['standard', 'stage, width: 12', 'stage, widht: 12', 'groups.payment.stage.widht is not a setting'],
  ['standard', 'stage, width: 12', 'phase, width: 12', 'groups.payment.phase is nothing that we send'],
  ['standard', 'echo: seq', 'echo: serial', 'header.reply.serial echoes nothing'],
  ['standard', 'operation: confirm', 'operation: final', 'messages.OK.operation must be one of'],
  ['standard', 'charset: cp949', 'charset: utf-16le', 'charset must be a charset that includes ASCII'],
  ['standard', 'zone: UTC', 'zone: Seoul', 'time.zone must be a time zone'],
  ['standard', '  EC:', '  ECHO:', 'messages.ECHO is not a value that the type field'],
  ['standard', '  EC:', '  SO:', 'this is not YAML: Map keys must be unique'],
  ['stx-cr', 'to: CR', 'to: LF', 'envelope.length.to must be the body or a part after it'],
  ['stx-cr', 'operation: echo', 'operation: signOn', 'messages.0800.operation signs on a connection that then closes'],
  ['stx-lrc', 'name: amount, until: FS', 'name: amount, bcd: true, width: 6', 'groups.payment.amount could hold ETX'],
  ['stx-lrc', 'posId, width: 16, until: FS', 'posId, width: 16, pad: SPACE, until: FS', 'header.request.posId.pad does not go with until'],
  ['stx-lrc', 'request: [{ name: key, until: end }]', 'reply: [{ echo: key }]', 'messages.A00.reply.key would send a key back'],
  ['tpdu', "'5030': '91'", "'5030': '00'", 'words.responseCode.5030 shares its word with 0000'],
  ['tpdu', "'2001': '05'", "'2O01': '05'", 'words.responseCode.2O01 must be one of'],
])('%s with %j as %j is refused at that line', (name, right, wrong, words) => {
  const source = sourceOf(name);
  const line = source.slice(0, source.indexOf(right)).split('\n').length;
  expect(() => parseProfile(source.replace(right, wrong), 'my.yaml')).toThrow(
    `my.yaml:${line}: ${words}`,
  );
});

test.each([
  ['a BOM and CRLF', (source) => `\uFEFF${source.replaceAll('\n', '\r\n')}`],
  ['CR alone', (source) => source.replaceAll('\n', '\r')],
  ['decomposed Hangul', (source) => source.normalize('NFD')],
  ['another letter case', (source) => source.replace('xor', 'XOR').replace('lookUp', 'lookup')],
])('a file saved with %s is the same profile', (_, save) => {
  const source = sourceOf('van-enq');
  expect(parseProfile(save(source), 'my.yaml')).toEqual(parseProfile(source, 'my.yaml'));
});

test.each([
  ['encoding: big-endian', '\x00\x1a'],
  ['encoding: big-endian, from: length', '\x00\x1c'],
  ['encoding: bcd', '\x00\x26'],
  ['encoding: bcd, from: length', '\x00\x28'],
])('a TPDU of 26 bytes can have a length with %s', (settings, length) => {
  const source = sourceOf('tpdu').replace('encoding: big-endian', settings);
  const codec = new Codec(parseProfile(source, 'my.yaml'));
  const frame = codec.encodeRequest('0820', {});
  expect(frame.slice(0, 2)).toBe(length);
  expect(codec.envelope.measure(frame + frame, 0)).toBe(28);
});

test('profile check prints each layout with offsets', async () => {
  const { status, stdout } = await runTillgate(['profile', 'check', 'header-length']);
  const lookUp = stdout.split('\n\n').find((layout) => layout.startsWith('L request'));
  expect(lookUp.split('\n').map((row) => row.trim().split(/ +/, 3).join(' '))).toEqual([
    'L request (lookUp),',
    'at bytes field',
    '0 1 <STX>',
    '1 16 posId',
    '17 14 sentAt',
    '31 1 type',
    '32 1 filler',
    '33 2 length',
    '35 20 transactionNo',
    '55 1 <ETX>',
    '56 1 checksum',
  ]);
  expect(status).toBe(0);
});

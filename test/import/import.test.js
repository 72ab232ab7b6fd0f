const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const iconv = require('iconv-lite');
const support = require('../support');

const { HttpTill, ROOT, createDatabase, newId, runTillgate, startCluster } = support;
const { temporaryFolder, waitFor, withConnection } = support;

let cluster;
beforeAll(async () => {
  cluster = await startCluster({ redis: false });
  await cluster.addChannel({ channelId: 'bank' });
  await cluster.addChannel({ channelId: 'card' });
});

function save(content) {
  const file = path.join(temporaryFolder(), 'shops.csv');
  fs.writeFileSync(file, content);
  return file;
}

const keysFileOf = (file) => file.replace('.csv', '.keys.csv');
const run = (file, ...options) =>
  runTillgate(['import', file, ...options], { DATABASE_URL: cluster.databaseUrl });
const get = async (target) => (await cluster.admin('get', target).expect(200)).body;

function keysOf(file) {
  const lines = fs.readFileSync(keysFileOf(file), 'utf8').trim().split('\n').slice(1);
  return lines.map((line) => line.split(',')).map(([, posId, key]) => ({ posId, key }));
}

async function countOf(prefix) {
  const sql = 'SELECT count(*)::int FROM merchants WHERE starts_with(merchant_id, $1)';
  return (await cluster.sql(sql, [prefix]))[0].count;
}

const manyShops = (prefix, count) =>
  [
    'merchantId,name,channels,posId',
    ...Array.from({ length: count }, (_, n) => `${prefix}-${n},Shop,bank,${prefix}-${n}`),
  ].join('\n');

test('every column is stored, the keys work at once, and a second run changes nothing', async () => {
  const file = save(
    [
      'merchantId,name,channels,currency,timeZone,qrCategory,qrCountry,qrName,qrCity,' +
        'posId,terminalName,networks,networkWrites',
      '007,"Tea, ""hot""",bank; card,usd,America/New_York,742,us,TEA,BOSTON,0071,Front,10.0.0.0/8,TRUE',
      '007,,,,,,,,,0072,,,',
      '008,=1+2,bank,,,,,,,,,,',
    ].join('\n'),
  );
  const dry = await run(file, '--dry-run');
  expect(dry).toMatchObject({ status: 0, stdout: 'Would create 2 merchants and 2 terminals.\n' });
  expect([await countOf('007'), fs.existsSync(keysFileOf(file))]).toEqual([0, false]);

  const first = await run(file);
  expect(first.status).toBe(0);
  expect(first.stdout + first.stderr).not.toMatch(/tg[mt]_/);
  expect(fs.statSync(keysFileOf(file)).mode & 0o777).toBe(0o600);
  expect(await get('/merchants/007')).toEqual({
    merchantId: '007',
    name: 'Tea, "hot"',
    channels: ['bank', 'card'],
    currency: 'USD',
    timeZone: 'America/New_York',
    qr: { category: '0742', country: 'US', name: 'TEA', city: 'BOSTON' },
    disabled: false,
  });
  expect(await get('/merchants/008')).toMatchObject({ name: '=1+2', currency: 'KRW' });
  expect(await get('/terminals/0071')).toMatchObject({
    merchantId: '007',
    name: 'Front',
    networks: ['10.0.0.0/8'],
    networkWrites: true,
  });
  const keys = keysOf(file);
  for (const terminal of [keys[2], keys[3], { posId: '0072', key: keys[0].key }]) {
    expect((await new HttpTill(cluster.node, terminal).newPayment()).currency).toBe('USD');
  }

  expect((await run(file)).stdout).toBe(
    'Created 0 merchants and 0 terminals; 4 existed already.\n',
  );
  fs.appendFileSync(file, '\n008,,,,,,,,,0081,,,');
  expect((await run(file)).stdout).toContain('Created 0 merchants and 1 terminal;');
  expect(keysOf(file)).toEqual([...keys, { posId: '0081', key: expect.any(String) }]);
});

const utf16 = (text) => iconv.encode(text, 'utf-16le', { addBOM: true });
// prettier-ignore
const FORMS = [
  ['UTF-8 with a mark and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ['CP949', (text) => iconv.encode(text, 'cp949')],
  ['UTF-16 with tabs', (text) => utf16(text.replaceAll(',', '\t'))],
  ['UTF-16 with no mark', (text) => iconv.encode(text, 'utf-16be'), '--encoding', 'utf-16be'],
  ['semicolons, named in a first line', (text) => `sep=;\n${text.replaceAll(',', ';')}`],
  ['a title and empty rows', (text) => `"Shops, by merchantId",,\n\n${text.replace('\n', '\n,,,\n\n')},,`],
  ['other headings', (text) => text.replace(/.*/, 'MERCHANT ID,Merchant name,Channel,pos_id')],
  ['ids kept as formulas', (text) => text.replace(/\b0\d+/g, '"=""$&"""')],
  ['spaces, and Hangul as macOS splits it', (text) => text.replaceAll(',', ' , ').normalize('NFD')],
  ['a wrapped note in quotes', (text) => text.replace('\n', ',note\r\n').replace(/\n$/, ',"""Best"" shop,\nupstairs"\r\n'), '--ignore-columns', 'note'],
  ['a column of notes', (text) => text.replace(/.+/g, '$&,비고'), '--ignore-columns', '비고'],
];

test.each(FORMS)('a file saved with %s gives the same shop', async (_, saved, ...options) => {
  const id = newId('000').replace('-', '');
  const file = save(saved(`merchantId,name,channels,posId\n${id},똠방 커피,bank,${id}9\n`));
  expect(await run(file, ...options)).toMatchObject({ status: 0, stderr: '' });
  expect(await get(`/merchants/${id}`)).toMatchObject({ name: '똠방 커피', channels: ['bank'] });
  expect(await get(`/terminals/${id}9`)).toMatchObject({ merchantId: id });
});

test('each bad row and column is named, and nothing is imported', async () => {
  const { merchant, terminal } = await cluster.enrol();
  const file = save(
    [
      'Shops',
      'merchantId,name,channels,posId,networks,curency',
      'bad-ok,Fine,bank,bad-1',
      '',
      'bad-2,,bank',
      'bad-3,Shop,nobank',
      '1.23457E+11,Shop,bank',
      'bad-ok,Other name,bank,bad-4',
      'bad-5,Shop,bank,bad-1',
      `bad-6,Shop,bank,${terminal.posId}`,
      `${merchant.merchantId},Renamed`,
      'bad-7,Shop,bank,bad-7,10.0.0.0/99',
      ',Shop,bank',
      'bad-8,Shop,bank,,,,extra',
      'bad-9,"Shop,bank',
    ].join('\n'),
  );
  const { status, stderr } = await run(file);
  expect(status).toBe(1);
  expect(stderr.trim().split('\n')).toEqual(
    [
      /^Row 2: heading "curency" is not one of/,
      /^Row 5: name is required/,
      /^Row 6: channels lists "nobank"/,
      /^Row 7: merchantId .*format the column as text/,
      /^Row 8: name differs from row 3/,
      /^Row 9: posId belongs to another merchant in row 3/,
      /^Row 10: posId belongs to the merchant shop-/,
      /^Row 11: name differs from the existing merchant's/,
      /^Row 12: networks must be a network/,
      /^Row 13: merchantId is required/,
      /^Row 14: column 7 has no heading/,
      /^Row 15: the row has a quote that is never closed/,
      /^12 problems. Nothing was imported/,
    ].map((line) => expect.stringMatching(line)),
  );
  expect([await countOf('bad-'), fs.existsSync(keysFileOf(file))]).toEqual([0, false]);
});

test.each([
  ['a workbook', Buffer.from('PK\x03\x04rest'), /Save it as CSV/],
  ['no header', 'a,b\n1,2\n', /no header/],
  ['a row over the limit', `merchantId,name\n${'x,\n'.repeat(500_001)}`, /over 500000 rows/],
  [
    'a row of endless cells',
    `merchantId,name\n${','.repeat(100_000)}`,
    /^Row 2: .*characters long/,
  ],
  [
    'a bad row under wrapped cells',
    '"Shops\n2027",,\r\n"Merchant\nID",name,channels\r\nx,Shop,bank,a,b,c',
    /^Row 3: column 4 has no heading.*\n1 problem/,
  ],
  [
    'a stray quote that would swallow rows',
    'merchantId,name,channels,note\nx,A,bank,"call first\ny,B,bank,\nz,C,bank,"ok"',
    /^Row 2: the row has a quote that is never closed/,
    ['--ignore-columns', 'note'],
  ],
  ['only a header', 'merchantId,name\n', /only a header/],
  [
    'a zone that only Node knows',
    'merchantId,name,channels,timeZone\nx,Shop,bank,UTC\ny,Shop,bank,US/Pacific-New',
    /^Row 3: timeZone .*\n1 problem/,
  ],
  ['Latin-1', Buffer.from('merchantId,name,channels\nx,Café,bank', 'latin1'), /name .*--encoding/],
])('%s is refused with the cause', async (_, content, cause, options = []) => {
  const { status, stderr } = await run(save(content), ...options);
  expect([status > 0, stderr]).toEqual([true, expect.stringMatching(cause)]);
});

test('keys are saved before the commit, and a killed run is finished with the same keys', async () => {
  const file = save(manyShops('killed', 3));
  await withConnection(cluster.databaseUrl, async (blocker) => {
    await blocker.query('BEGIN; LOCK terminals IN SHARE MODE');
    const child = spawn(process.execPath, [path.join(ROOT, 'dist/cli/main.js'), 'import', file], {
      env: { DATABASE_URL: cluster.databaseUrl },
    });
    const waiting = "SELECT FROM pg_locks WHERE NOT granted AND relation = 'terminals'::regclass";
    await waitFor(async () => (await cluster.sql(waiting)).length > 0);
    child.kill('SIGKILL');
    await once(child, 'exit');
  });
  const keys = keysOf(file);
  expect([keys.length, await countOf('killed')]).toEqual([6, 0]);

  // As if the kill had come in the middle of the last line.
  fs.truncateSync(keysFileOf(file), fs.statSync(keysFileOf(file)).size - 50);
  expect((await run(file)).status).toBe(0);
  expect(keysOf(file).slice(0, 5)).toEqual(keys.slice(0, 5));
  for (const terminal of keysOf(file).slice(3)) {
    expect((await new HttpTill(cluster.node, terminal).newPayment()).status).toBe('PENDING');
  }
});

test('a keys file that others can read, or that holds anything else, is left alone', async () => {
  const file = save(manyShops('guard', 1));
  const otherKeys = `merchantId,posId,key,database\nx,,tgm_${'0'.repeat(48)},${crypto.randomUUID()}\n`;
  for (const [content, mode, cause] of [
    ['', 0o644, /other users/],
    ['my notes', 0o600, /something else/],
    [otherKeys, 0o600, /another database/],
  ]) {
    fs.writeFileSync(keysFileOf(file), content);
    fs.chmodSync(keysFileOf(file), mode);
    expect(await run(file)).toMatchObject({ status: 2, stderr: expect.stringMatching(cause) });
    expect([fs.readFileSync(keysFileOf(file), 'utf8'), await countOf('guard')]).toEqual([
      content,
      0,
    ]);
  }
});

test('two runs at once create everything once, and a node learns of every page of it', async () => {
  const file = save(manyShops('twice', 5001));
  const runs = await Promise.all([run(file), run(file)]);
  expect(runs.map(({ stdout }) => stdout.split(' ')[1]).sort()).toEqual(['0', '5,001']);
  const terminals = keysOf(file).filter(({ posId }) => posId);
  expect(terminals).toHaveLength(5001);
  for (const terminal of [terminals[5000], terminals[2500], terminals[0]]) {
    expect((await new HttpTill(cluster.node, terminal).newPayment()).posId).toBe(terminal.posId);
  }
});

test('a database that is not migrated is named', async () => {
  const DATABASE_URL = await createDatabase({ migrated: false });
  const { status, stderr } = await runTillgate(['import', save(manyShops('x', 1))], {
    DATABASE_URL,
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining('tillgate migrate')]);
});

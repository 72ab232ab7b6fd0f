const { setTimeout: sleep } = require('node:timers/promises');
const { HttpTill, TcpTerminal, UNKNOWN_PAYMENT, startCluster, waitFor } = require('../support');
const { withLength } = require('../support/frames');

let cluster, merchant, terminal, payment, tcp;
beforeAll(async () => {
  cluster = await startCluster();
  ({ merchant, terminal } = await cluster.enrol({ terminal: { posId: 'POS-0001' } }));
  payment = await new HttpTill(cluster.node, terminal).newPayment();
});
beforeEach(async () => {
  tcp = await TcpTerminal.signedOn(cluster.node, terminal);
});

const readReplies = (connection, count) =>
  Promise.all(Array.from({ length: count }, () => connection.readReply()));
const codesOf = (replies) => replies.map(({ code }) => code);

test('a look-up is answered byte for byte as documented', async () => {
  const time = (iso) => iso.replace(/\D/g, '').slice(0, 14);
  tcp.socket.write(`0044PL000007POS-0001        ${payment.transactionNo}`);
  expect(String(await tcp.readFrame())).toBe(
    `0146PL000007POS-0001        1000${payment.transactionNo}PENDING   ISSUED      ` +
      `0001000000012000${' '.repeat(32)}${time(payment.createdAt)}${time(payment.expiresAt)}`,
  );
});

test('a refusal has its full length, with absent values as spaces', async () => {
  tcp.socket.write(`0044PL000008POS-0001        ${UNKNOWN_PAYMENT.transactionNo}`);
  expect(String(await tcp.readFrame())).toBe(`0146PL000008POS-0001        4042${' '.repeat(118)}`);
});

test('a version past four digits reads 9999, and hides no result', async () => {
  const edited = await new HttpTill(cluster.node, terminal).newPayment();
  // As if an operator's script had changed it that often.
  await cluster.sql(
    `SET session_replication_role = replica;
     UPDATE payments SET status_version = 9999 WHERE transaction_no = '${edited.transactionNo}'`,
  );
  const cancelled = { code: '2003', payment: { status: 'CANCELED', statusVersion: 9999 } };
  expect(await tcp.cancel(edited)).toMatchObject(cancelled);
  expect(await tcp.wait(edited, { after: 9999, wait: 60 })).toMatchObject(cancelled);
  expect(await tcp.lookUp(edited)).toMatchObject(cancelled);
  const overHttp = await new HttpTill(cluster.node, terminal).lookUp(edited);
  expect(overHttp.payment.statusVersion).toBe(10_000);
});

test('echo and keep-alive need no sign-on', async () => {
  const stranger = await TcpTerminal.connect(cluster.node, terminal);
  stranger.socket.write('0024EC000001POS-0001        0000');
  expect(String(await stranger.readFrame())).toBe('0028EC000001POS-0001        0000');
  expect(String(await stranger.readFrame())).toBe('0000');
});

test('a description is read as CP949', async () => {
  // 똠 is in CP949 but not in EUC-KR.
  const description = Buffer.from('8c63b0a1', 'hex');
  const { transactionNo } = (await tcp.create({ description })).payment;
  expect(
    await cluster.sql('SELECT description FROM payments WHERE transaction_no = $1', [
      transactionNo,
    ]),
  ).toEqual([{ description: '똠가' }]);
});

test('frames may arrive a byte at a time', async () => {
  const frames = [tcp.frame('PC', { orderNo: 'split', amount: 5, description: '김밥' })];
  for (const byte of Buffer.concat([...frames, tcp.frame('PL', payment)])) {
    tcp.socket.write(Buffer.of(byte));
    // The pause keeps the kernel from merging the bytes again.
    await sleep(1);
  }
  expect(await readReplies(tcp, 2)).toMatchObject([
    { type: 'PC', code: '1000', payment: { amount: 5 } },
    { type: 'PL', code: '1000', payment: { amount: 12000 } },
  ]);
});

test('merged frames, slow and quick, are answered in order', async () => {
  const requests = Array.from({ length: 600 }, (_, seq) => {
    if (seq % 50 === 0) return { type: 'PC', seq, orderNo: `merged-${seq}`, amount: 1 };
    return seq % 2 ? { type: 'EC', seq } : { type: 'PL', seq, ...payment };
  });
  tcp.socket.write(Buffer.concat(requests.map((request) => tcp.frame(request.type, request))));
  expect(await readReplies(tcp, requests.length)).toMatchObject(
    requests.map(({ type, seq }) => ({ type, seq, code: type === 'EC' ? '0000' : '1000' })),
  );
});

test('a client that sends everything at once and half-closes gets every reply', async () => {
  const hasty = await TcpTerminal.connect(cluster.node, terminal);
  const frames = [
    hasty.frame('SO', terminal),
    hasty.frame('PC', { orderNo: 'half-closed', amount: 1 }),
    hasty.frame('PL', payment),
  ];
  hasty.socket.end(Buffer.concat([...frames, Buffer.from('0044PL')]));
  expect(codesOf(await readReplies(hasty, 3))).toEqual(['0000', '1000', '1000']);
  await hasty.closed;
});

test('one connection speaks for each terminal that signed on, and no other', async () => {
  const second = await cluster.addTerminal(merchant);
  expect((await tcp.create({ posId: second.posId })).code).toBe('4010');
  expect((await tcp.signOn(second)).code).toBe('0000');
  expect(await tcp.create({ posId: second.posId })).toMatchObject({
    code: '1000',
    posId: second.posId,
  });
  expect((await tcp.lookUp(payment)).code).toBe('1000');
});

test('a client that resets in mid-request harms nobody else', async () => {
  const rude = await TcpTerminal.signedOn(cluster.node, terminal);
  const polls = Buffer.concat(Array(100).fill(rude.frame('PL', payment)));
  rude.socket.write(polls, () => rude.socket.resetAndDestroy());
  await rude.closed;
  expect((await tcp.create()).code).toBe('1000');
});

describe('a malformed frame', () => {
  const ledger = () => cluster.sql('SELECT * FROM payments ORDER BY transaction_no');
  const order = { orderNo: 'bad', amount: 1 };

  test.each([
    ['amount', 'PC', { ...order, amount: '12x00' }],
    ['amount', 'PC', { ...order, amount: '-1' }],
    ['amount', 'PC', { ...order, amount: 0 }],
    ['amount', 'PC', { ...order, amount: undefined }],
    ['orderNo', 'PC', { ...order, orderNo: undefined }],
    ['orderNo', 'PC', { ...order, orderNo: 'a b' }],
    ['description', 'PC', { ...order, description: Buffer.of(0xff, 0xff) }],
    ['description', 'PC', { ...order, description: 'a\0b' }],
    ['seq', 'PC', { ...order, seq: 'abcdef' }],
    ['posId', 'PC', { ...order, posId: 'POS/1' }],
    ['transactionNo', 'PL', { transactionNo: 'x'.repeat(20) }],
    ['transactionNo', 'OK', {}],
    ['type', 'ZZ', {}],
  ])('gets 4000, and the log names %s: %s %j', async (field, type, fields) => {
    const logged = cluster.node.logs.length;
    const before = await ledger();
    expect(await tcp.ask(type, fields)).toMatchObject({ type, code: '4000', payment: undefined });
    await waitFor(
      () =>
        expect(cluster.node.logs.slice(logged)).toContainEqual(
          expect.objectContaining({
            message: 'Refused a malformed frame',
            detail: expect.stringContaining(field),
          }),
        ),
      { timeoutMs: 5000 },
    );
    expect((await tcp.lookUp(payment)).code).toBe('1000');
    expect(await ledger()).toEqual(before);
  });

  test.each([
    ['too short for its type', 'PL000001POS-0001        123'],
    ['too long for its type', `PL000001POS-0001        ${'1'.repeat(21)}`],
    ['shorter than a header', 'PL0'],
    ['as long as a frame can be', 'PL000001POS-0001'.padEnd(9999)],
  ])('%s gets 4000, and the connection goes on', async (_, content) => {
    tcp.socket.write(Buffer.concat([withLength(content), tcp.frame('PL', payment)]));
    expect(codesOf(await readReplies(tcp, 2))).toEqual(['4000', '1000']);
  });

  test.each(['GET ', '00 4', '-001', '0x10', '1e02'])(
    'with the length %j closes the connection, after earlier replies',
    async (length) => {
      tcp.socket.write(Buffer.concat([tcp.frame('PL', payment), Buffer.from(length)]));
      expect((await tcp.readReply()).code).toBe('1000');
      await expect(tcp.readFrame()).rejects.toThrow('closed');
    },
  );
});

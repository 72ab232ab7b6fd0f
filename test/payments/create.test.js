const { HttpTill, TcpTerminal, newId, startCluster } = require('../support');

let cluster, merchant, terminal, wallet, till;
beforeAll(async () => {
  cluster = await startCluster({ nodes: 2 });
  ({ merchant, terminal, wallet } = await cluster.enrol());
  till = new HttpTill(cluster.node, terminal);
});

const ISO_TIME = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/);

test('a payment has exactly the documented fields, before and after its approval', async () => {
  const { status, payment } = await till.create({ orderNo: 'A-1042', description: 'Coffee' });
  expect(status).toBe(201);
  expect(payment).toEqual({
    transactionNo: expect.stringMatching(/^\d{20}$/),
    posId: terminal.posId,
    orderNo: 'A-1042',
    status: 'PENDING',
    stage: 'ISSUED',
    responseCode: '1000',
    statusVersion: 1,
    amount: 12000,
    refundedAmount: 0,
    currency: 'KRW',
    channel: null,
    approvalNo: null,
    createdAt: ISO_TIME,
    approvedAt: null,
    expiresAt: ISO_TIME,
  });
  expect(Date.parse(payment.expiresAt) - Date.parse(payment.createdAt)).toBe(120_000);
  expect((await till.lookUp(payment)).body).toEqual(payment);

  await wallet.approve(payment).expect(200);
  expect((await till.lookUp(payment)).body).toEqual({
    ...payment,
    status: 'APPROVED',
    stage: 'APPROVED',
    responseCode: '0000',
    statusVersion: 2,
    channel: wallet.channelId,
    approvalNo: '30018842',
    approvedAt: ISO_TIME,
  });
});

test('a repeat gets the same payment and code, whichever protocol carries it', async () => {
  const order = { orderNo: newId('A'), description: '똠얌꿍 1인분' };
  const first = await till.create(order);
  expect(await till.create(order)).toMatchObject({ status: 200, body: first.body });
  const tcp = await TcpTerminal.signedOn(cluster.nodes[1], terminal);
  expect(await tcp.create(order)).toMatchObject({
    code: '1000',
    qr: first.qr,
    payment: { transactionNo: first.payment.transactionNo },
  });
});

describe('requests that race on two nodes', () => {
  const race = (request) =>
    Promise.all(
      Array.from({ length: 12 }, (_, n) =>
        request(new HttpTill(cluster.nodes[n % 2], terminal), n),
      ),
    );
  const statuses = (answers) => answers.map(({ status }) => status).sort();
  const rowsOf = (orderNo) => cluster.sql('SELECT 1 FROM payments WHERE order_no = $1', [orderNo]);

  test('repeats of a create make one payment', async () => {
    for (let round = 0; round < 10; round++) {
      const orderNo = newId('race');
      const answers = await race((racer) => racer.create({ orderNo }));
      expect(statuses(answers)).toEqual([...Array(11).fill(200), 201]);
      for (const { body } of answers) expect(body).toEqual(answers[0].body);
      expect(await rowsOf(orderNo)).toHaveLength(1);
    }
  });

  test('of creates with different amounts, one wins', async () => {
    const orderNo = newId('race');
    const answers = await race((racer, n) => racer.create({ orderNo, amount: 100 + n }));
    expect(statuses(answers)).toEqual([201, ...Array(11).fill(409)]);
    expect(await rowsOf(orderNo)).toHaveLength(1);
  });

  test('of different approvals, one is kept and the rest are sent back', async () => {
    const payment = await till.newPayment();
    const answers = await race(({ node }, n) =>
      wallet.via(node).approve(payment, { approvalNo: `no-${n}` }),
    );
    const outcomes = answers.map(({ body }) => body.outcome);
    expect(outcomes.toSorted()).toEqual(['applied', ...Array(11).fill('reversing')]);
    expect((await till.lookUp(payment)).payment).toMatchObject({
      statusVersion: 2,
      approvalNo: `no-${outcomes.indexOf('applied')}`,
    });
  });

  test('repeats of FINAL all succeed and confirm once', async () => {
    const payment = await till.newPayment();
    await wallet.approve(payment).expect(200);
    for (const answer of await race((racer) => racer.confirm(payment))) {
      expect(answer).toMatchObject({ status: 200, body: { stage: 'CONFIRMED', statusVersion: 3 } });
    }
  });
});

test('two terminals may use the same order number', async () => {
  const other = new HttpTill(cluster.node, await cluster.addTerminal(merchant));
  const first = await till.newPayment({ orderNo: '1' });
  const second = await other.newPayment({ orderNo: '1' });
  expect((await till.lookUpOrder('1')).payment).toEqual(first);
  expect((await other.lookUpOrder('1')).payment).toEqual(second);
});

test.each([1, 999_999_999_999])('an amount of %d survives both protocols', async (amount) => {
  const tcp = await TcpTerminal.signedOn(cluster.node, terminal);
  const { payment } = await tcp.create({ amount });
  expect(payment.amount).toBe(amount);
  expect((await till.lookUp(payment)).payment.amount).toBe(amount);
});

test('one transaction number does not give away the next', async () => {
  const numbers = [];
  while (numbers.length < 10) numbers.push(BigInt((await till.newPayment()).transactionNo));
  const gaps = numbers.slice(1).map((number, n) => number - numbers[n]);
  expect(gaps.filter((gap) => gap > -100n && gap < 100n)).toEqual([]);
});

describe('the QR code', () => {
  /** CRC-16/CCITT-FALSE, as long division of the message's bits. */
  function crc(text) {
    const bits = [...Buffer.from(text), 0, 0]
      .flatMap((byte) => [...byte.toString(2).padStart(8, '0')])
      .map((bit, n) => Number(bit) ^ (n < 16 ? 1 : 0));
    for (let n = 0; n < bits.length - 16; n++) {
      if (bits[n]) for (const power of [16, 12, 5, 0]) bits[n + 16 - power] ^= 1;
    }
    return parseInt(bits.slice(-16).join(''), 2).toString(16).toUpperCase().padStart(4, '0');
  }

  function tagsOf(payload) {
    const tags = {};
    for (let at = 0; at < payload.length;) {
      const length = Number(payload.slice(at + 2, at + 4));
      const value = payload.slice(at + 4, at + 4 + length);
      expect(length).toBeGreaterThan(0);
      expect(value).toHaveLength(length);
      tags[payload.slice(at, at + 2)] = value;
      at += 4 + length;
    }
    return tags;
  }

  async function createFor(merchantFields, amount) {
    const { terminal } = await cluster.enrol({ merchant: merchantFields });
    const { qr, payment } = await new HttpTill(cluster.node, terminal).create({ amount });
    expect(qr).toMatch(/^000201[ -~]+6304[0-9A-F]{4}$/);
    expect(qr.slice(-4)).toBe(crc(qr.slice(0, -4)));
    const tags = tagsOf(qr);
    expect(tagsOf(tags[62])['05']).toBe(payment.transactionNo);
    return tags;
  }

  test("is checked here by a CRC that gives the standard's check value", () => {
    expect(crc('123456789')).toBe('29B1');
  });

  test('is a dynamic EMVCo payload with the default merchant details', async () => {
    const tags = await createFor({ merchantId: 'cafe', name: '서울 카페' }, 12000);
    expect(tags).toMatchObject({
      '01': '12',
      52: '5999',
      53: '410',
      54: '12000',
      58: 'KR',
      59: 'cafe',
      60: 'SEOUL',
    });
    // EMVCo requires at least one merchant account.
    expect(Object.keys(tags).filter((tag) => tag >= '02' && tag <= '51')).not.toEqual([]);
  });

  test("carries the merchant's own details", async () => {
    const qr = { category: '5812', country: 'SG', name: 'Noodle Bar', city: 'SINGAPORE' };
    expect(await createFor({ qr }, 100)).toMatchObject({
      52: '5812',
      58: 'SG',
      59: 'Noodle Bar',
      60: 'SINGAPORE',
    });
  });

  test.each([
    ['USD', 1205, '840', '12.05'],
    ['USD', 5, '840', '0.05'],
    ['JPY', 1205, '392', '1205'],
    ['KWD', 1205, '414', '1.205'],
  ])('states %s %d in major units', async (currency, amount, number, major) => {
    expect(await createFor({ currency }, amount)).toMatchObject({ 53: number, 54: major });
  });
});

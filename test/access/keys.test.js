const {
  HttpTill,
  PROTOCOLS,
  TcpTerminal,
  UNKNOWN_PAYMENT,
  Wallet,
  startCluster,
  waitFor,
} = require('../support');

// Changes are made on the first node and observed on the second.
let cluster, far, merchant, terminal, wallet, payment;
beforeAll(async () => {
  cluster = await startCluster({ nodes: 2 });
  far = cluster.nodes[1];
});
beforeEach(async () => {
  ({ merchant, terminal, wallet } = await cluster.enrol());
  payment = await new HttpTill(cluster.node, terminal).newPayment();
});

const tillWith = (key, posId = terminal.posId) => new HttpTill(far, { posId, key });
const poll = async (till) => (await till.lookUp(payment)).code;
const withinFiveSeconds = (check) => waitFor(check, { timeoutMs: 5000 });
const pollBecomes = (code, ...tills) =>
  withinFiveSeconds(async () => {
    for (const till of tills) expect(await poll(till)).toBe(code);
  });
const edit = (path, fields) => cluster.admin('patch', path, fields).expect(200);
const rotate = async (path, overlapSeconds) =>
  (await cluster.admin('post', `${path}/rotate`, { overlapSeconds }).expect(200)).body;

test('a new terminal, merchant and channel work on another node at once', async () => {
  expect(await poll(await TcpTerminal.signedOn(far, terminal))).toBe('1000');
  expect(await poll(tillWith(terminal.key))).toBe('1000');
  expect(await poll(tillWith(merchant.key))).toBe('1000');
  await wallet.via(far).approve(payment).expect(200);
});

test('a terminal that was asked for before it existed works at once too', async () => {
  expect(await poll(tillWith(merchant.key, 'early'))).toBe('4041');
  await cluster.addTerminal(merchant, { posId: 'early' });
  expect((await tillWith(merchant.key, 'early').create()).status).toBe(201);
});

test('over HTTP a missing or wrong key gets 4010, and an unknown terminal 4041', async () => {
  for (const key of [undefined, 'wrong', `${terminal.key}x`, cluster.adminKey, wallet.secret]) {
    expect(await tillWith(key).lookUp(payment)).toMatchObject({ status: 401, code: '4010' });
  }
  for (const key of [terminal.key, merchant.key]) {
    const answer = await tillWith(key, 'nowhere').lookUp(payment);
    expect(answer).toMatchObject({ status: 404, code: '4041' });
  }
});

test("over TCP only the terminal's own key signs on", async () => {
  const sibling = await cluster.addTerminal(merchant);
  const tcp = await TcpTerminal.connect(far, terminal);
  for (const key of ['wrong', merchant.key, sibling.key]) {
    expect((await tcp.signOn({ ...terminal, key })).code).toBe('4010');
    expect(await poll(tcp)).toBe('4010');
  }
  expect((await tcp.signOn({ ...terminal, posId: 'nowhere' })).code).toBe('4010');
});

describe('isolation', () => {
  const tryAll = async (till, { transactionNo, orderNo }) =>
    [
      await till.lookUp({ transactionNo }),
      await till.lookUpOrder(orderNo),
      await till.confirm({ transactionNo }),
    ].map(({ code, payment, body }) => ({ code, payment, body }));

  test.each(PROTOCOLS)("over %s another's payment looks like none at all", async (_, connect) => {
    await wallet.approve(payment).expect(200);
    for (const other of [(await cluster.enrol()).terminal, await cluster.addTerminal(merchant)]) {
      const till = await connect(far, other);
      const answers = await tryAll(till, payment);
      expect(answers.map(({ code }) => code)).toEqual(['4042', '4042', '4042']);
      expect(answers).toEqual(await tryAll(till, { ...UNKNOWN_PAYMENT, orderNo: 'none' }));
    }
    expect((await tillWith(terminal.key).lookUp(payment)).payment.stage).toBe('APPROVED');
  });

  test("another's terminal looks like none at all, even when it is disabled", async () => {
    const other = await cluster.enrol();
    const sibling = await cluster.addTerminal(merchant);
    const expectHidden = async () => {
      for (const { key } of [other.merchant, other.terminal, sibling]) {
        const answers = await tryAll(tillWith(key), payment);
        expect(answers.map(({ code }) => code)).toEqual(['4041', '4041', '4041']);
        expect(answers).toEqual(await tryAll(tillWith(key, 'nowhere'), payment));
        expect((await tillWith(key).create()).code).toBe('4041');
      }
    };
    await expectHidden();
    await edit(`/terminals/${terminal.posId}`, { disabled: true });
    await pollBecomes('4010', tillWith(terminal.key));
    await expectHidden();
  });
});

describe('rotation', () => {
  test("a terminal's new key works at once, and the old one ends, on open connections too", async () => {
    const tcp = await TcpTerminal.signedOn(far, terminal);
    const { key } = await rotate(`/terminals/${terminal.posId}`, 0);
    expect(await poll(tillWith(key))).toBe('1000');
    await pollBecomes('4010', tillWith(terminal.key), tcp);
    await tcp.signOn({ ...terminal, key });
    expect(await poll(tcp)).toBe('1000');
  });

  test("a merchant's old key works through the overlap", async () => {
    const { key } = await rotate(`/merchants/${merchant.merchantId}`, 3600);
    expect(await poll(tillWith(key))).toBe('1000');
    expect(await poll(tillWith(merchant.key))).toBe('1000');
  });

  test('an overlap ends by itself', async () => {
    const tcp = await TcpTerminal.signedOn(far, terminal);
    await rotate(`/terminals/${terminal.posId}`, 1);
    await waitFor(async () => (await poll(tcp)) === '4010', { timeoutMs: 6000 });
    expect(await poll(tillWith(terminal.key))).toBe('4010');
  });

  test("a channel's secrets overlap, until a rotation with no overlap", async () => {
    const path = `/channels/${wallet.channelId}`;
    const scan = ({ secret }) => new Wallet(far, { ...wallet, secret }).report('scanned', payment);
    await scan(wallet).expect(200);
    const second = await rotate(path, 3600);
    await scan(second).expect(200);
    await scan(wallet).expect(200);
    await scan(await rotate(path, 0)).expect(200);
    await withinFiveSeconds(() => scan(second).expect(401));
    await scan(wallet).expect(401);
  });
});

describe('disabling', () => {
  test.each([
    ['terminal', () => `/terminals/${terminal.posId}`],
    ['merchant', () => `/merchants/${merchant.merchantId}`],
  ])('a %s stops its keys and open connections, until it is enabled', async (_, path) => {
    const tcp = await TcpTerminal.signedOn(far, terminal);
    const tills = [tillWith(terminal.key), tillWith(merchant.key)];
    await edit(path(), { disabled: true });
    await pollBecomes('4010', tcp, ...tills);
    expect((await tcp.signOn()).code).toBe('4010');
    await edit(path(), { disabled: false });
    await pollBecomes('1000', ...tills);
  });

  test.each([
    ['disabling', () => edit(`/channels/${wallet.channelId}`, { disabled: true })],
    ['delisting', () => edit(`/merchants/${merchant.merchantId}`, { channels: [] })],
  ])('%s a channel stops only new business', async (_, change) => {
    await change();
    await withinFiveSeconds(async () => {
      const next = await tillWith(terminal.key).newPayment();
      await wallet.via(far).report('scanned', next).expect(404);
    });
    await wallet.via(far).approve(payment).expect(200);
    expect(await poll(tillWith(terminal.key))).toBe('0000');
  });
});

describe('networks', () => {
  const allow = async (fields) => {
    const known = await cluster.addTerminal(merchant, fields);
    payment = await new HttpTill(cluster.node, known).newPayment();
    return TcpTerminal.connect(far, known);
  };

  test('a terminal on its network may look up and confirm, but not create', async () => {
    const tcp = await allow({ networks: ['10.0.0.0/8', '127.0.0.0/8'] });
    await wallet.approve(payment).expect(200);
    expect(await poll(tcp)).toBe('0000');
    expect((await tcp.lookUpOrder(payment.orderNo)).code).toBe('0000');
    expect((await tcp.confirm(payment)).payment.stage).toBe('CONFIRMED');
    expect((await tcp.create()).code).toBe('4010');
  });

  test('with networkWrites it may create, but HTTP still needs a key', async () => {
    const tcp = await allow({ networks: ['127.0.0.1/32'], networkWrites: true });
    expect((await tcp.create()).code).toBe('1000');
    expect(await poll(tillWith(undefined, tcp.posId))).toBe('4010');
  });

  test('a connection from elsewhere must sign on', async () => {
    const tcp = await allow({ networks: ['127.0.0.2/32', '2001:db8::/32'], networkWrites: true });
    expect(await poll(tcp)).toBe('4010');
    await tcp.signOn();
    expect(await poll(tcp)).toBe('1000');
  });

  test.each([{ networks: [] }, { disabled: true }])(
    '%j stops an open connection',
    async (edits) => {
      const tcp = await allow({ networks: ['127.0.0.0/8'] });
      expect(await poll(tcp)).toBe('1000');
      await edit(`/terminals/${tcp.posId}`, edits);
      await pollBecomes('4010', tcp);
    },
  );
});

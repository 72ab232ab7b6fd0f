const { HttpTill, PROTOCOLS, TcpTerminal, startCluster, waitFor } = require('../support');

const LIMIT = 5;

let cluster, strictNode, merchant, terminal, wallet, payment;
beforeAll(async () => {
  cluster = await startCluster();
  strictNode = await cluster.addNode({ TILLGATE_RATE_LIMIT: String(LIMIT) });
});
beforeEach(async () => {
  ({ merchant, terminal, wallet } = await cluster.enrol());
  payment = await new HttpTill(cluster.node, terminal).newPayment();
});

const times = (count, request) => Promise.all(Array.from({ length: count }, (_, n) => request(n)));
const countOf = (answers, code) => answers.filter((answer) => answer.code === code).length;
const secondsSince = (startMs) => (performance.now() - startMs) / 1000;

describe('the rate limit', () => {
  test.each(PROTOCOLS)('over %s holds one terminal back for a while', async (_, connect) => {
    const startMs = performance.now();
    const till = await connect(strictNode, terminal);
    const answers = await times(60, () => till.lookUp(payment));
    const served = countOf(answers, '1000');
    // Signing on may count as a request.
    expect(served).toBeGreaterThanOrEqual(LIMIT - 1);
    expect(served).toBeLessThanOrEqual(LIMIT * (1 + secondsSince(startMs)));
    expect(countOf(answers, '4290')).toBe(60 - served);

    const sibling = await connect(strictNode, await cluster.addTerminal(merchant));
    expect((await sibling.create()).code).toBe('1000');
    await waitFor(async () => (await till.lookUp(payment)).code === '1000');
  });

  test('is shared by both protocols and both keys, and says when to retry', async () => {
    const startMs = performance.now();
    const tills = [
      new HttpTill(strictNode, terminal),
      new HttpTill(strictNode, { ...terminal, key: merchant.key }),
      await TcpTerminal.signedOn(strictNode, terminal),
    ];
    const answers = await times(60, (n) => tills[n % 3].lookUp(payment));
    expect(countOf(answers, '1000')).toBeLessThanOrEqual(LIMIT * (1 + secondsSince(startMs)));
    expect(answers.find(({ status }) => status === 429)).toMatchObject({
      code: '4290',
      headers: { 'retry-after': expect.stringMatching(/^[1-9]\d*$/) },
    });
  });

  test('is not used up by strangers who name the terminal', async () => {
    const { key } = (await cluster.enrol()).merchant;
    const stranger = await TcpTerminal.connect(strictNode, terminal);
    await times(20, () => new HttpTill(strictNode, { ...terminal, key }).lookUp(payment));
    await times(20, () => stranger.lookUp(payment));
    expect((await new HttpTill(strictNode, terminal).lookUp(payment)).code).toBe('1000');
  });
});

test('a flood of unknown keys and terminals does not swamp the ledger', async () => {
  const { node } = cluster;
  const statements = () => node.metric('tillgate_ledger_statements_total');
  const [before, startMs] = [await statements(), performance.now()];
  // Shaped like real keys, so that they cannot be refused on sight.
  const keyNo = (n) => terminal.key.slice(0, -8) + String(n).padStart(8, '0');

  const flood = times(20, async (client) => {
    const tcp = await TcpTerminal.connect(node, terminal);
    const codes = [];
    for (let n = client * 100; n < (client + 1) * 100; n++) {
      codes.push((await tcp.signOn({ ...terminal, key: keyNo(n) })).code);
      codes.push((await tcp.ask('PL', { ...payment, posId: `ghost-${n}` })).code);
      if (n % 5) continue;
      codes.push((await new HttpTill(node, { ...terminal, key: keyNo(n) }).lookUp(payment)).code);
    }
    return codes;
  });
  await wallet.approve(payment).expect(200);
  const newcomer = await cluster.addTerminal(merchant);
  expect((await new HttpTill(node, newcomer).create()).code).toBe('1000');

  expect(new Set((await flood).flat())).toEqual(new Set(['4010']));
  // The load is bounded by time, however many requests arrive.
  expect((await statements()) - before).toBeLessThan(50 + 100 * secondsSince(startMs));
});

// Disorderly sales: tills and wallets act at random, at once, and in any order.
const { setTimeout: sleep } = require('node:timers/promises');
const { succeeded } = require('../../dist/load/link');
const { Random } = require('./random');
const { PAYMENT_TTL_SECONDS } = require('./stage');

const AMOUNT = 1000;
const BUSY_MS = 1500;
/** Long enough for a stale answer to be over a second old. */
const WATCHED_AFTER_MS = 1400;

/** A sale that was abandoned must not keep the process alive. */
const pause = (durationMs) => sleep(durationMs, null, { ref: false });

/** Each act, and in how many of a hundred sales it is played. */
function actsOf({ ask, transactionNo, orderNo, channel, rival }) {
  const report = (by, type, fields) => by.report({ type, transactionNo, ...fields });
  const approve = (by, approvalNo, amount = AMOUNT) =>
    report(by, 'approved', { approvalNo, amount });
  const refund = (refundNo, amount) =>
    ask({ operation: 'refund', transactionNo, refundNo, amount });
  return [
    [30, () => report(channel, 'scanned')],
    [15, () => report(channel, 'authorizing')],
    [70, () => approve(channel, 'first')],
    [15, () => approve(channel, 'first')],
    [10, () => approve(channel, 'second')],
    [10, () => approve(rival, 'first')],
    [6, () => approve(channel, 'short', AMOUNT - 1)],
    [8, () => report(channel, 'declined')],
    [10, () => report(channel, 'reversed', { approvalNo: 'first' })],
    [10, () => ask({ operation: 'cancel', transactionNo })],
    [8, () => ask({ operation: 'cancel', orderNo })],
    [30, () => ask({ operation: 'confirm', transactionNo })],
    [25, () => refund('R-1', 400)],
    [8, () => refund('R-1', 400)],
    [25, () => refund('R-2', 600)],
    [15, () => refund('R-3', 500)],
    [20, () => ask({ operation: 'lookUpOrder', orderNo })],
    [40, () => ask({ operation: 'wait', transactionNo, after: 1, wait: 1 })],
    [20, () => ask({ operation: 'wait', transactionNo, after: 2, wait: 2 })],
  ];
}

async function playSale({ fleet, channels }, terminal, orderNo, random, abandoned) {
  const ask = (request) => fleet.persist(terminal, request, abandoned);
  const create = () => ask({ operation: 'create', orderNo, amount: AMOUNT });
  const [, created] = await Promise.all([
    random.chance(5) && ask({ operation: 'cancel', orderNo }),
    create(),
    random.chance(10) && create(),
  ]);
  if (!succeeded(created)) return;
  const { transactionNo } = created.fields;
  terminal.transactionNo = transactionNo;

  const [channel, rival] = random.shuffled(channels);
  // Some customers dawdle, so that their wallets race the deadline.
  const startMs = random.chance(8) ? PAYMENT_TTL_SECONDS * 1000 - BUSY_MS / 2 : 0;
  const acts = actsOf({ ask, transactionNo, orderNo, channel, rival });
  const chosen = acts.filter(([percent]) => random.chance(percent));
  await Promise.all(chosen.map(([, act]) => pause(startMs + random.below(BUSY_MS)).then(act)));
  await pause(WATCHED_AFTER_MS);
}

/** After `closing` no sale begins; after `abandoned` no request is repeated. */
async function keepSelling(stage, { closing, abandoned }) {
  await Promise.all(
    stage.sellers.map(async (terminal, index) => {
      for (let sale = 1; !closing.aborted; sale++) {
        const orderNo = `sale-${index}-${sale}`;
        const random = new Random(stage.settings.seed, orderNo);
        await pause(random.below(300));
        await playSale(stage, terminal, orderNo, random, abandoned);
      }
    }),
  );
}

module.exports = { AMOUNT, keepSelling };

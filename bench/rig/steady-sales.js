const { setTimeout: sleep } = require('node:timers/promises');
const { openLine } = require('./shop');

/**
 * Creates and approves payments, each of the shop's terminals at its share of `perSecond`, for as
 * long as `work` takes. Resolves with its result, and how long each approval took.
 */
async function whileSelling(gateway, shop, perSecond, work) {
  const approvalsMs = [];
  const gapMs = 1000 / perSecond;
  let selling = true;

  async function sell(terminal, place) {
    const line = await openLine(gateway);
    let dueAtMs = performance.now() + place * gapMs;
    for (; selling; dueAtMs += gapMs * shop.terminals.length) {
      await sleep(Math.max(0, dueAtMs - performance.now()));
      const payment = await shop.create(line, terminal);
      const sentAtMs = performance.now();
      await shop.approve(line, payment);
      approvalsMs.push(performance.now() - sentAtMs);
    }
    line.close();
  }

  const worked = work().finally(() => (selling = false));
  const [result] = await Promise.all([worked, ...shop.terminals.map(sell)]);
  return { result, approvalsMs };
}

module.exports = { whileSelling };

// One terminal and its wallet, for suites whose requests overlap: each takes a line that is free.
const { askAs, openLine, openShop } = require('./shop');

/** Requests go to `gateway`, but an approval may be given another node of the same ledger. */
async function openTill(gateway) {
  const shop = await openShop(gateway, 1);
  const [terminal] = shop.terminals;
  const freeLines = new Map();

  async function onLine(node, ask) {
    if (!freeLines.has(node)) freeLines.set(node, []);
    // The oldest first, or the gateway would close it as idle.
    const line = freeLines.get(node).shift() ?? (await openLine(node));
    const answer = await ask(line);
    freeLines.get(node).push(line);
    return answer;
  }

  return {
    create: () => onLine(gateway, (line) => shop.create(line, terminal)),
    poll: ({ transactionNo }) =>
      onLine(gateway, (line) => askAs(line, terminal, 'GET', `/payments/${transactionNo}`)),
    approve: (payment, node = gateway) => onLine(node, (line) => shop.approve(line, payment)),
  };
}

module.exports = { openTill };

// The test harness. A typical test:
//
//   const cluster = await startCluster({ nodes: 2 });
//   const { terminal, wallet } = await cluster.enrol();
//   const payment = await new HttpTill(cluster.nodes[0], terminal).newPayment();
//   await wallet.approve(payment).expect(200);
//   const tcp = await TcpTerminal.signedOn(cluster.nodes[1], terminal);
//   expect((await tcp.lookUp(payment)).code).toBe('0000');
//
// Processes, connections and folders are cleaned up when the test file ends.
const { HttpTill } = require('./http-till');
const { TcpTerminal } = require('./tcp-terminal');

module.exports = {
  ...require('./certificate'),
  ...require('./cleanup'),
  ...require('./cluster'),
  ...require('./database'),
  ...require('./order-desk'),
  ...require('./processes'),
  ...require('./sandbox'),
  ...require('./wait-for'),
  ...require('./wallet'),
  HttpTill,
  TcpTerminal,
  /** For `describe.each`: a protocol's name, and how to get a till that speaks it. */
  PROTOCOLS: [
    ['http', async (node, terminal) => new HttpTill(node, terminal)],
    ['tcp', TcpTerminal.signedOn],
  ],
  /** Well formed, and never issued. */
  UNKNOWN_PAYMENT: { transactionNo: '27010200000000000000', amount: 12000 },
};

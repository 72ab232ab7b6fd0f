// How long each request takes by itself, over HTTP and TCP, and how long commands take to start.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const { createServer } = require('node:http');
const { Command } = require('commander');
const { median, milliseconds, table } = require('../rig/figures');
const { alpha, frame, header } = require('../rig/frames');
const { FLOOD_SETTINGS, runCommand, startGateway } = require('../rig/gateway');
const { claimCores, describeMachine } = require('../rig/machine');
const { count } = require('../rig/options');
const protocols = require('../rig/protocols');
const { AMOUNT, askAs, openLine, openShop } = require('../rig/shop');
const { startStores } = require('../rig/stores');

const STARTS = 7;

function httpTill(line, terminal) {
  const ask = (method, target, body) => askAs(line, terminal, method, target, JSON.stringify(body));
  return {
    create: async (orderNo) =>
      (await ask('POST', '/payments', { orderNo, amount: AMOUNT })).transactionNo,
    poll: (number) => ask('GET', `/payments/${number}`),
    findOrder: (orderNo) => ask('GET', `/orders/${orderNo}`),
    confirm: (number) => ask('POST', `/payments/${number}/final`),
    cancel: (number) => ask('POST', `/payments/${number}/cancel`),
    refund: (number) => ask('POST', `/payments/${number}/refunds`, { refundNo: 'R', amount: 1 }),
  };
}

async function tcpTill(line, terminal) {
  await line.ask(protocols.tcp.signOn(terminal)[0].request);
  async function ask(type, body) {
    const reply = await line.ask(frame(header(type, 1, terminal.posId) + body));
    assert.match(reply.slice(28), /^[012]00\d/);
    return reply.slice(32, 52);
  }
  const digits = (amount) => String(amount).padStart(12, '0');
  return {
    create: (orderNo) => ask('PC', alpha(orderNo, 32) + digits(AMOUNT) + alpha('', 40)),
    poll: (number) => ask('PL', number),
    findOrder: (orderNo) => ask('PO', alpha(orderNo, 32)),
    confirm: (number) => ask('OK', number),
    cancel: (number) => ask('PX', alpha(number, 52)),
    refund: (number) => ask('RF', number + alpha('R', 32) + digits(1)),
  };
}

function stopwatch() {
  const delaysMs = {};
  async function time(name, work) {
    const startedAtMs = performance.now();
    const result = await work();
    (delaysMs[name] ??= []).push(performance.now() - startedAtMs);
    return result;
  }
  return { time, delaysMs };
}

async function timeSales(till, approve, prefix, sales) {
  const { time, delaysMs } = stopwatch();
  for (let sale = 0; sale < sales; sale++) {
    const orderNo = `${prefix}-${sale}`;
    const number = await time('Create', () => till.create(orderNo));
    await time('Poll', () => till.poll(number));
    await time('Look up by order', () => till.findOrder(orderNo));
    await time("Approve (the channel's, over HTTP)", () => approve({ transactionNo: number }));
    await time('FINAL', () => till.confirm(number));
    await time('Refund', () => till.refund(number));
    const unwanted = await till.create(`${orderNo}-x`);
    await time('Cancel', () => till.cancel(unwanted));
  }
  return delaysMs;
}

async function run({ sales }) {
  const cores = claimCores();
  const stores = await startStores(cores.load);
  const start = () => startGateway({ ...stores, core: cores.server, settings: FLOOD_SETTINGS });
  const commands = stopwatch();
  const readyMs = [];
  while (readyMs.length < STARTS) {
    await commands.time('help', () => runCommand(['--help']));
    const node = await start();
    readyMs.push(node.readyMs);
    await node.stop();
  }

  const gateway = await start();
  const channel = createServer((_order, response) => response.end()).unref();
  await once(channel.listen(0, '127.0.0.1'), 'listening');
  const shop = await openShop(gateway, 1, `http://127.0.0.1:${channel.address().port}`);
  const [terminal] = shop.terminals;
  const lines = [await openLine(gateway), await openLine(gateway, 'tcp')];
  const approve = (payment) => shop.approve(lines[0], payment);
  const http = await timeSales(httpTill(lines[0], terminal), approve, 'H', sales);
  const tcp = await timeSales(await tcpTill(lines[1], terminal), approve, 'T', sales);
  const rows = Object.keys(http).map((name) => ({
    'Median time': name,
    HTTP: milliseconds(median(http[name])),
    TCP: milliseconds(median(tcp[name])),
  }));

  console.log(`\n${describeMachine()}, ${stores.versions}\n\n${table(rows)}\n`);
  console.log(`tillgate --help: ${milliseconds(median(commands.delaysMs.help))}.`);
  console.log(`tillgate serve, until it listens: ${milliseconds(median(readyMs))}.`);
  for (const line of lines) line.close();
  await gateway.stop();
  await stores.stop();
}

module.exports = new Command('operations')
  .description('the time of each request by itself, and of starting a command')
  .option('--sales <count>', 'over each protocol', count, 300)
  .action(run);

// What legacy terminals cost: idle connections, other layouts, and a connection for each poll.
const { once } = require('node:events');
const net = require('node:net');
const { setTimeout: sleep } = require('node:timers/promises');
const { Command } = require('commander');
const { startBaseline } = require('../baselines/start');
const { median, percent, table, whole, withSpread } = require('../rig/figures');
const { FLOOD_SETTINGS, startGateway } = require('../rig/gateway');
const { planConnections, underLoad } = require('../rig/load');
const { claimCores, describeMachine, residentMegabytes, startMeter } = require('../rig/machine');
const { count, duration, someOf } = require('../rig/options');
const { populate } = require('../rig/population');
const { PROFILE_ARGUMENTS, profileDuring } = require('../rig/profile');
const { tcp } = require('../rig/protocols');
const { startStores } = require('../rig/stores');

const PARTS = ['idle', 'profiles', 'reconnecting'];
const PERSISTENT_PROFILES = ['standard', 'tpdu', 'header-length', 'stx-lrc'];
const CONNECTIONS = 256;
const TERMINALS = 200;
const LEAD_IN_MS = 250;
/** Fewer than one source address has ports. */
const CONNECTIONS_FROM_ONE_ADDRESS = 20_000;

const host = '127.0.0.1';
const share = (value) => percent(value, 0);
const verdict = (target, isMet) => `${target}: ${isMet ? 'met' : 'missed'}`;

async function idle({ gateway, terminals }, options) {
  const total = Math.min(options.idle, await gateway.total('tcp_connections_max'));
  const beforeMegabytes = residentMegabytes(gateway.child.pid);
  const sockets = [];
  async function openSome() {
    while (sockets.length < total) {
      // Choosing an address makes the kernel's search for a free port slow, so only when we must.
      const group = Math.floor(sockets.length / CONNECTIONS_FROM_ONE_ADDRESS);
      const localAddress = group > 0 ? `127.0.1.${group}` : undefined;
      const [{ request, expected }] = tcp.signOn(terminals[sockets.length % terminals.length]);
      const socket = net.connect({ host, port: gateway.ports.tcp, localAddress });
      sockets.push(socket);
      socket.write(request);
      const [reply] = await once(socket, 'data');
      if (!expected.equals(reply)) throw new Error(`a sign-on got ${reply}`);
    }
  }
  await Promise.all(Array.from({ length: 64 }, openSome));
  await sleep(3000);
  const kilobytes =
    ((residentMegabytes(gateway.child.pid) - beforeMegabytes) * 2 ** 20) / total / 1000;
  if ((await gateway.total('tcp_connections')) !== total) throw new Error('a connection was lost');
  for (const socket of sockets) socket.resetAndDestroy();
  return [
    {
      'Idle, signed-on connections': whole(total),
      'Resident memory for each': `${kilobytes.toFixed(1)} KB`,
      Target: verdict('10 KB', kilobytes <= 10),
    },
  ];
}

/** Runs each entry's load in turn, and gives it the rates of the rounds after the first. */
async function runRounds(entries, { rounds, seconds, profile }) {
  for (let round = 0; round <= rounds; round++) {
    for (const entry of round % 2 ? entries.toReversed() : entries) {
      const figures = await entry.load(async (tally) => {
        await sleep(LEAD_IN_MS);
        const before = tally.right;
        const readMeter = startMeter(entry.server.child.pid);
        await sleep(1000 * seconds);
        const spent = readMeter();
        const polls = tally.right - before;
        return { rate: polls / spent.seconds, cpuRate: polls / spent.serverCpuSeconds };
      });
      if (round > 0) (entry.rounds ??= []).push(figures);
    }
  }
  const { server, load, name = 'reconnecting' } = entries.findLast(({ server }) => server.admin);
  if (!profile) return;
  const file = `${profile}/${name}.cpuprofile`;
  console.log(await load(() => profileDuring(server, file, () => sleep(1000 * seconds))));
}

const ratesOf = ({ rounds }, figure) => rounds.map((round) => round[figure]);
const sharesOf = (entry, base, figure) =>
  entry.rounds.map((round, index) => round[figure] / base.rounds[index][figure]);

async function profiles({ gateway, terminals }, options) {
  const { protocolOf } = require('../rig/layouts');
  const entries = PERSISTENT_PROFILES.map((name, index) => {
    const protocol = protocolOf(name);
    const plans = planConnections(protocol, terminals, CONNECTIONS);
    const load = { protocol, plans, port: gateway.ports.profiles[index] };
    return { name, protocol, server: gateway, load: (observe) => underLoad(load, observe) };
  });
  await runRounds(entries, options);
  const [standard] = entries;
  return entries.map((entry) => {
    const shares = sharesOf(entry, standard, 'rate');
    const { messagesInPoll } = entry.protocol;
    const allowing = (median(shares) * messagesInPoll) / standard.protocol.messagesInPoll;
    return {
      Profile: entry.name,
      'Polls a second': withSpread(ratesOf(entry, 'rate'), whole),
      'Of standard': withSpread(shares, share),
      'Messages a poll': String(messagesInPoll),
      'Of standard, in messages': share(allowing),
      Target: entry === standard ? '' : verdict('80%', allowing >= 0.8),
    };
  });
}

/** Connects, polls, checks the answer and hangs up, over and over. */
async function withConnectionForEachPoll(port, polls, observe) {
  const tally = { right: 0 };
  const buffer = Buffer.alloc(1024);
  let isPolling = true;
  const pollOnce = ({ request, expected }) =>
    new Promise((resolve, reject) => {
      function callback(length) {
        socket.destroy();
        if (tcp.isRight(buffer, length, expected)) return resolve(tally.right++);
        const answer = buffer.toString('latin1', 0, length);
        return tcp.isTryAgain(answer) ? resolve() : reject(new Error(`a wrong answer: ${answer}`));
      }
      const socket = net.connect({ host, port, onread: { buffer, callback } });
      socket.on('error', reject).write(request);
    });
  async function pollOn() {
    while (isPolling) await pollOnce(polls[Math.floor(Math.random() * polls.length)]);
  }
  const observed = observe(tally).finally(() => (isPolling = false));
  const [result] = await Promise.all([observed, ...Array.from({ length: CONNECTIONS }, pollOn)]);
  return result;
}

async function reconnecting({ gateway, terminals, setting }, options) {
  for (const { posId } of terminals) {
    await gateway.admin(`/terminals/${posId}`, { networks: [host] }, 'PATCH');
  }
  const bare = await startBaseline('constant', { ...setting, terminals });
  const plans = planConnections(tcp, terminals, 1);
  const entries = [gateway, bare].map((server) => {
    const [{ polls }] = server.adaptPlans?.(plans, tcp) ?? plans;
    return {
      server,
      load: (observe) => withConnectionForEachPoll(server.ports.tcp, polls, observe),
    };
  });
  await runRounds(entries, options);
  await bare.stop();
  return Object.entries({ rate: 'Polls a second', cpuRate: 'Per second of server CPU' }).map(
    ([figure, label]) => {
      const shares = sharesOf(...entries, figure);
      return {
        'A connection for each poll': label,
        Gateway: withSpread(ratesOf(entries[0], figure), whole),
        'Bare node:net': withSpread(ratesOf(entries[1], figure), whole),
        Share: withSpread(shares, share),
        Target: figure === 'rate' ? verdict('70%', median(shares) >= 0.7) : '',
      };
    },
  );
}

async function run(options) {
  const cores = claimCores();
  const stores = await startStores(cores.load);
  const setting = { core: cores.server, postgres: stores.postgres, redis: stores.redis };
  const TILLGATE_TCP_PROFILES = PERSISTENT_PROFILES.map((name) => `0:${name}`).join();
  const settings = { ...FLOOD_SETTINGS, TILLGATE_TCP_PROFILES };
  const nodeArguments = options.profile ? PROFILE_ARGUMENTS : [];
  const gateway = await startGateway({ ...setting, settings, nodeArguments });
  const paymentCount = Math.max(options.payments, TERMINALS);
  const terminals = await populate(gateway, { terminalCount: TERMINALS, paymentCount });

  console.log(`${describeMachine()}, ${stores.versions}\n`);
  for (const part of options.parts) {
    const measure = { idle, profiles, reconnecting }[part];
    console.log(`${table(await measure({ gateway, terminals, setting }, options))}\n`);
  }
  await gateway.stop();
  await stores.stop();
}

module.exports = new Command('terminals')
  .description('idle connections, other profiles, and a connection for each poll')
  .option('--parts <list>', 'which to measure', someOf(PARTS), PARTS)
  .option('--rounds <count>', 'rounds for each rate', count, 3)
  .option('--seconds <seconds>', 'length of a round', duration, 1.5)
  .option('--payments <count>', 'that are polled', count, 2000)
  .option('--idle <count>', 'idle connections, if the file limit allows', count, 50_000)
  .option('--profile <folder>', 'write CPU profiles of the gateway, from one more round')
  .action(run);

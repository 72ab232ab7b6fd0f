// One chaos run: it sets the stage, injects the faults, and leaves a history in `folder`.
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { openPayment } = require('../../dist/load/routines');
const { waitFor } = require('../support/wait-for');
const { FAULTS, schedule } = require('./faults');
const { Random } = require('./random');
const { Recorder, wallMs } = require('./recorder');
const { keepSelling } = require('./sales');
const { PATIENCE, Stage } = require('./stage');

const DEFAULTS = {
  main: path.join(__dirname, '..', '..', 'dist', 'cli', 'main.js'),
  nodeCount: 4,
  faults: FAULTS,
  onRound() {},
};
const CALM_MS = 400;
const ONLY_POLLS_MS = 1000;
/** Sending polls in small bursts leaves more of a small machine to the gateway. */
const TICK_MS = 20;

async function figuresOnceRecovered(node) {
  return waitFor(async () => {
    const figures = await node.figures();
    if (figures.usesCache) return figures;
    throw new Error(`${node.name} does not use the cache a minute after the last fault.`);
  }, PATIENCE);
}

/** Waits for every node to use the cache again, and then records a spell with no fault. */
async function calmDown({ nodes, recorder }, { durationMs = CALM_MS, onlyPolls = false } = {}) {
  const beganMs = wallMs();
  const before = await Promise.all(nodes.map(figuresOnceRecovered));
  const fromMs = wallMs();
  await sleep(durationMs);
  const toMs = wallMs();
  const after = await Promise.all(nodes.map((node) => waitFor(() => node.figures(), PATIENCE)));
  const countedMs = wallMs() - beganMs;
  recorder.note('calm', { fromMs, toMs, onlyPolls, before, after, countedMs });
}

async function inject(stage, fault, random) {
  const scene = { stage, random, victim: random.pick(stage.nodes.slice(1)) };
  const affected = fault.excuses?.(scene) ?? [];
  const fromMs = wallMs();
  await fault.inject(scene);
  // For a load balancer, the fault lasts until the node says that it is ready.
  const repairedMs = wallMs();
  await Promise.all(affected.map((node) => waitFor(() => node.isReady(), PATIENCE)));
  const excuses = affected.map(({ name }) => name);
  stage.recorder.note('fault', { name: fault.name, excuses, fromMs, repairedMs, toMs: wallMs() });
}

async function injectFaults(stage) {
  const { seed, faults, isDone, onRound } = stage.settings;
  let injected = 0;
  for (const round of schedule(faults, new Random(seed, 'schedule'))) {
    const results = await Promise.allSettled(
      round.map((fault) => inject(stage, fault, new Random(seed, `fault-${++injected}`))),
    );
    for (const { reason } of results) if (reason) throw reason;
    await calmDown(stage);
    stage.recorder.flush();
    const progress = { faults: injected, polls: stage.recorder.pollsAnswered };
    onRound(round, progress);
    if (await isDone(progress)) return;
  }
}

/** Lets every order be delivered and reported, stops the nodes, and notes what the ledger holds. */
async function settle(stage) {
  const count = async (sql) => Number((await stage.sql(sql))[0].count);
  // An order that never goes out is for the checker to find.
  await waitFor(async () => {
    const due = await count('SELECT count(*) FROM channel_orders WHERE due_at IS NOT NULL');
    return due === 0 && stage.channels.every(({ backlog }) => backlog === 0);
  }, PATIENCE).catch(() => {});
  await Promise.all(stage.nodes.map((node) => node.stop('SIGTERM')));
  await stage.witness.stop();

  const counts = await stage.sql(`
    SELECT number, sum(polls)::integer AS polls FROM (
      SELECT transaction_no, poll_count FROM poll_counts
      UNION ALL SELECT unnest(transaction_nos), unnest(counts) FROM poll_batches
    ) AS saved (number, polls) GROUP BY 1`);
  stage.recorder.note('end', {
    pollCounts: Object.fromEntries(counts.map(({ number, polls }) => [number, polls])),
    statesInLedger: await count('SELECT count(*) FROM payment_events'),
    statesWitnessed: stage.witness.stateCount,
  });
}

/**
 * Needs `folder`, `seed`, `terminals`, `rate` and `isDone({faults, polls})`, which is asked after
 * each round. With `unsettled`, it ends there, and the money cannot be judged.
 */
async function runChaos(settings) {
  const recorder = new Recorder(settings.folder);
  const stage = new Stage({ ...DEFAULTS, ...settings }, recorder);
  const [closing, abandoned] = [new AbortController(), new AbortController()];
  try {
    await stage.open();
    const { fleet } = stage;
    await Promise.all(stage.spares.map((spare) => openPayment(fleet, spare, abandoned.signal)));
    const { signal } = closing;
    // On an overloaded machine the run slows down, rather than drown in its own requests.
    const maxInFlight = settings.rate / 5;
    const polling = fleet.poll({ perSecond: settings.rate, tickMs: TICK_MS, maxInFlight, signal });
    await calmDown(stage, { durationMs: ONLY_POLLS_MS, onlyPolls: true });

    const selling = keepSelling(stage, { closing: signal, abandoned: abandoned.signal });
    await injectFaults(stage);
    closing.abort();
    await polling;
    if (settings.unsettled) return;
    await selling;
    await settle(stage);
  } finally {
    closing.abort();
    abandoned.abort();
    await stage.close();
    recorder.close();
  }
}

module.exports = { runChaos };

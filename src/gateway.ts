// The composition root: everything is wired here, by hand.
import { setTimeout as sleep } from 'node:timers/promises';
import { QueryCache } from './cache/query-cache';
import { SnapshotCache } from './cache/snapshot-cache';
import { ChannelService } from './channels/channel-service';
import { type Deliver, ORDER_INTERVAL_MS, OrderSender } from './channels/order-sender';
import type { Config } from './config';
import { Backlog, BACKLOG_INTERVAL_MS } from './ledger/backlog';
import { LedgerClock } from './ledger/clock';
import { deleteLapsed } from './ledger/housekeeping';
import { closeLedger, type Database, openLedger } from './ledger/ledger';
import { foldPollBatches } from './ledger/poll-counts';
import { sweepSales } from './ledger/sales-counters';
import { prepareDatabase } from './ledger/schema';
import { requireTimeOuts } from './ledger/time-outs';
import { createListeners, type Ports } from './listeners';
import { Access } from './merchants/access';
import { AdminService } from './merchants/admin-service';
import { Directory, DIRECTORY_INTERVAL_MS } from './merchants/directory';
import { Funnel } from './payments/funnel';
import { PaymentService } from './payments/payment-service';
import { SupportService } from './payments/support-service';
import { AUDIT_INTERVAL_MS, Auditor } from './polling/auditor';
import { PollTally, TALLY_INTERVAL_MS } from './polling/poll-tally';
import { PollingService } from './polling/polling-service';
import { RECHECK_INTERVAL_MS, WaitService } from './polling/wait-service';
import { ReportService } from './reports/report-service';
import { reasonOf } from './runtime/failure';
import { boundHeapGrowth } from './runtime/heap';
import type { Log } from './runtime/log';
import { Loops } from './runtime/loops';
import { Metrics } from './runtime/metrics';
import { Traffic } from './runtime/traffic';
import type { SavedKeys } from './sandbox/data-dir';
import { addSandboxChannels, setUpDemo } from './sandbox/demo';
import { Playground } from './sandbox/playground';
import { SandboxService, WALLET_INTERVAL_MS } from './sandbox/sandbox-service';

const CLOCK_INTERVAL_MS = 200;
const SWEEP_INTERVAL_MS = 1000;
const HOUSEKEEPING_INTERVAL_MS = 60_000;
/** With no word from the ledger for this long, the node is not ready. */
const LEDGER_SILENCE_MS = 2000;
/** With the longest drain, this leaves time to save and exit within 30 s. */
const IN_FLIGHT_GRACE_MS = 6000;

export async function createGateway(config: Config, database: Database, log: Log) {
  boundHeapGrowth();
  await prepareDatabase(database.url, config.mode);

  const metrics = new Metrics();
  const loops = new Loops(log);
  const ledger = openLedger(database, log, metrics);
  const clock = new LedgerClock(ledger.relay);
  const cache = new SnapshotCache(config.redis, clock, log, metrics);
  const directory = new Directory(ledger);
  const access = new Access(directory, clock, config.rateLimit);
  const funnel: Funnel = new Funnel(ledger, cache, (transactionNo) => waits.hint(transactionNo));
  const tally = new PollTally(ledger.background, clock);
  const auditor = new Auditor(ledger.background, clock, log, metrics);
  const polling = new PollingService(ledger.polls, {
    access,
    cache,
    funnel,
    tally,
    auditor,
    metrics,
  });
  const waits = new WaitService(access, polling, tally, metrics);
  const channels = new ChannelService(directory, funnel, clock, log);
  const sandbox =
    config.mode === 'sandbox' ? new SandboxService(ledger.background, access, channels) : undefined;
  const deliver: Deliver = (order, signal) => (sandbox ?? channels).send(order, signal);
  const orders = new OrderSender(ledger.orders, deliver, log);
  const backlog = new Backlog(ledger.background, config.orderOverdueSeconds, metrics);
  const queries = new QueryCache(cache.replica, metrics);
  const { paymentTtlSeconds } = config;
  let stopping = false;

  const listeners = createListeners(config, {
    access,
    polling,
    waits,
    channels,
    sandbox,
    playground: sandbox && new Playground(ledger.office, directory),
    payments: new PaymentService(access, funnel, ledger.payments, clock, tally, paymentTtlSeconds),
    admin: new AdminService(config.mode, config.adminKeys, ledger.office, directory),
    support: new SupportService(ledger.office, funnel, config.orderOverdueSeconds),
    reports: new ReportService(ledger, queries, access, directory, clock),
    log,
    metrics,
    traffic: new Traffic(metrics),
    unreadiness() {
      if (stopping) return 'The node is stopping.';
      const heard = clock.readingAgeMs < LEDGER_SILENCE_MS && directory.isFresh(performance.now());
      return heard ? undefined : 'The ledger is not answering.';
    },
  });

  function startBackgroundWork(): void {
    const { background } = ledger;
    loops.every(CLOCK_INTERVAL_MS, 'clock', () => clock.read());
    loops.every(DIRECTORY_INTERVAL_MS, 'directory', () => directory.refresh());
    loops.every(SWEEP_INTERVAL_MS, 'expiry', () => funnel.sweep());
    loops.every(TALLY_INTERVAL_MS, 'tally', () => tally.save());
    loops.every(TALLY_INTERVAL_MS, 'poll counts', () => foldPollBatches(background));
    loops.every(SWEEP_INTERVAL_MS, 'sales counters', () => sweepSales(background));
    loops.every(AUDIT_INTERVAL_MS, 'auditor', () => auditor.audit());
    loops.every(HOUSEKEEPING_INTERVAL_MS, 'housekeeping', () => deleteLapsed(background));
    loops.every(ORDER_INTERVAL_MS, 'orders', () => orders.pass());
    loops.every(BACKLOG_INTERVAL_MS, 'backlog', () => backlog.read());
    loops.every(RECHECK_INTERVAL_MS, 'waiters', () => waits.recheckAll());
    cache.listen((transactionNo) => waits.hint(transactionNo), loops);
    if (sandbox) loops.every(WALLET_INTERVAL_MS, 'wallet', () => sandbox.playScenarios());
  }

  return {
    async start(): Promise<Ports> {
      if (!database.embedded) await requireTimeOuts(ledger.relay);
      // The clock twice: the directory needs its epoch, and a large one takes long to read.
      await clock.read();
      await directory.catchUp();
      await clock.read();
      startBackgroundWork();
      await cache.start(ledger.relay, loops);
      return listeners.open();
    },

    addSandboxChannels: () => addSandboxChannels(ledger.office),

    async setUpDemo(saved: SavedKeys) {
      await directory.catchUp();
      return setUpDemo(ledger.office, directory, saved);
    },

    /** `drainSeconds` gives a load balancer time to see `/readyz` fail before the ports close. */
    async stop(drainSeconds: number): Promise<void> {
      stopping = true;
      await sleep(drainSeconds * 1000);
      waits.stop();
      const late = sleep(IN_FLIGHT_GRACE_MS, true, { ref: false });
      if (await Promise.race([listeners.close(), late])) log.warn('Cut connections that were busy');
      await loops.stop();
      await orders.stop();
      // A second try, since the first may have met a connection that had died while idle.
      await tally
        .save()
        .catch(() => tally.save())
        .catch((error) => log.error('The last poll counts are lost', { cause: reasonOf(error) }));
      cache.stop();
      await closeLedger(ledger);
    },
  };
}

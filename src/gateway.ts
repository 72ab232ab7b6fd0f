// The composition root: everything is wired here, by hand.
import { setTimeout as sleep } from 'node:timers/promises';
import { SnapshotCache } from './cache/snapshot-cache';
import { ChannelService } from './channels/channel-service';
import type { Config } from './config';
import { LedgerClock } from './ledger/clock';
import { closeLedger, type Database, openLedger } from './ledger/ledger';
import { prepareDatabase } from './ledger/schema';
import { createListeners, type Ports } from './listeners';
import { Access } from './merchants/access';
import { AdminService } from './merchants/admin-service';
import { Directory, DIRECTORY_INTERVAL_MS } from './merchants/directory';
import { Funnel } from './payments/funnel';
import { PaymentService } from './payments/payment-service';
import { PollingService } from './polling/polling-service';
import type { Log } from './runtime/log';
import { Loops } from './runtime/loops';
import { Metrics } from './runtime/metrics';
import type { SavedKeys } from './sandbox/data-dir';
import { setUpDemo } from './sandbox/demo';
import { playWallet, WALLET_INTERVAL_MS } from './sandbox/wallet';

const CLOCK_INTERVAL_MS = 200;
const SWEEP_INTERVAL_MS = 1000;
/** With no word from the ledger for this long, the node is not ready. */
const LEDGER_SILENCE_MS = 2000;
/** With the longest drain, this leaves time to save and exit within 30 s. */
const IN_FLIGHT_GRACE_MS = 6000;

export type Gateway = Awaited<ReturnType<typeof createGateway>>;

export async function createGateway(config: Config, database: Database, log: Log) {
  await prepareDatabase(database.url, config.mode);

  const metrics = new Metrics();
  const loops = new Loops(log);
  const ledger = openLedger(database, log, metrics);
  const clock = new LedgerClock(ledger.relay);
  const cache = new SnapshotCache(config.redis, clock, log, metrics);
  const directory = new Directory(ledger);
  const access = new Access(directory, clock, config.rateLimit);
  const funnel = new Funnel(ledger, cache);
  const channels = new ChannelService(directory, funnel, clock);
  let stopping = false;

  const listeners = createListeners(config, {
    access,
    channels,
    polling: new PollingService(access, cache, ledger.polls, funnel, metrics),
    payments: new PaymentService(access, funnel, ledger.payments, clock, config.paymentTtlSeconds),
    admin: new AdminService(config.mode, config.adminKeys, ledger.office, directory),
    log,
    metrics,
    unreadiness() {
      if (stopping) return 'The node is stopping.';
      const heard = clock.readingAgeMs < LEDGER_SILENCE_MS && directory.isFresh(performance.now());
      return heard ? undefined : 'The ledger is not answering.';
    },
  });

  return {
    async start(): Promise<Ports> {
      await directory.catchUp();
      await clock.read();
      loops.every(CLOCK_INTERVAL_MS, 'clock', () => clock.read());
      loops.every(DIRECTORY_INTERVAL_MS, 'directory', () => directory.catchUp());
      await cache.start(ledger.relay, loops);
      loops.every(SWEEP_INTERVAL_MS, 'expiry', () => funnel.sweep());
      if (config.mode === 'sandbox') {
        loops.every(WALLET_INTERVAL_MS, 'wallet', () => playWallet(ledger.background, channels));
      }
      return listeners.open();
    },

    async setUpDemo(saved: SavedKeys) {
      await directory.catchUp();
      return setUpDemo(ledger.office, directory, saved);
    },

    /** `drainSeconds` gives a load balancer time to see `/readyz` fail before the ports close. */
    async stop(drainSeconds: number): Promise<void> {
      stopping = true;
      await sleep(drainSeconds * 1000);
      await Promise.race([listeners.close(), sleep(IN_FLIGHT_GRACE_MS, null, { ref: false })]);
      await loops.stop();
      cache.stop();
      await closeLedger(ledger);
    },
  };
}

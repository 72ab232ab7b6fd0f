// One run of `tillgate load`: enrol, prepare the scenario, poll, and measure.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { chunksOf } from '../runtime/chunks';
import { StartFailure } from '../runtime/failure';
import type { AdminClient } from './admin-client';
import { Fleet, type Terminal } from './fleet';
import type { HttpLink } from './http-link';
import { type Link, succeeded } from './link';
import { Meter, type Readings } from './meter';
import { type Approve, keepPending, openPayment, sell } from './routines';

export const SCENARIOS = ['sales', 'hit', 'miss', 'outage'] as const;

interface Plan {
  scenario: (typeof SCENARIOS)[number];
  rate: number;
  seconds: number;
  terminals: number;
}

interface Target {
  admin: AdminClient;
  /** Over the protocol under test. */
  link: Link;
  /** For the wallet and the preparations. */
  http: HttpLink;
}

export interface Result extends Plan, Readings {
  /** Of the polls that the node behind the admin port answered; null if it answered none. */
  cacheShare: number | null;
  redisFailures: number;
}

const OPENED_AT_ONCE = 16;
const SET_UP_PATIENCE_MS = 3000;
/** A payment's key lapses 5 s after its deadline. */
const KEY_LAPSE_MS = 5500;

export async function runLoadTest(plan: Plan, target: Target, say: (news: string) => void) {
  const { admin } = target;
  const merchantId = await admin.addMerchant(plan.scenario === 'sales' ? ['manual'] : []);
  try {
    say(`Enrolling ${plan.terminals} terminals under the merchant ${merchantId}.`);
    const terminals = await admin.addTerminals(merchantId, plan.terminals);
    const ttlMs = await prepare(terminals, target);
    if (plan.scenario === 'miss') {
      say(`Waiting ${Math.ceil((ttlMs + KEY_LAPSE_MS) / 1000)} s for the cache's keys to lapse.`);
      await sleep(ttlMs + KEY_LAPSE_MS);
    }
    const cue = plan.scenario === 'outage' ? ' Stop or pause Redis now.' : '';
    say(`Polling for ${plan.seconds} s.${cue}`);
    return await measure(plan, target, terminals, ttlMs);
  } finally {
    await admin.disableMerchant(merchantId).catch(() => say(`${merchantId} is still enabled.`));
  }
}

/** Gives each terminal a payment and its connection. Returns how long a payment stays open. */
async function prepare(terminals: Terminal[], { link, http }: Target): Promise<number> {
  const fleet = new Fleet(terminals, [http], () => {});
  let ttlMs = 0;
  async function open(terminal: Terminal): Promise<void> {
    const created = await openPayment(fleet, terminal, AbortSignal.timeout(SET_UP_PATIENCE_MS));
    if (!succeeded(created)) {
      throw new StartFailure(
        `Creating a payment failed (${created.cause ?? created.code}). Is --url the same gateway's POS port?`,
      );
    }
    const { createdAt, expiresAt } = created.fields;
    ttlMs = Date.parse(String(expiresAt)) - Date.parse(String(createdAt));

    const request = { operation: 'lookUp', transactionNo: terminal.transactionNo! } as const;
    const polled = await link.send(terminal, request);
    if (!succeeded(polled)) {
      const hint = link === http ? '' : ' Are --tcp and --profile those of the same gateway?';
      throw new StartFailure(`A first poll failed (${polled.cause ?? polled.code}).${hint}`);
    }
  }
  for (const chunk of chunksOf(terminals, OPENED_AT_ONCE)) await Promise.all(chunk.map(open));
  return ttlMs;
}

async function measure(plan: Plan, target: Target, terminals: Terminal[], ttlMs: number) {
  const { admin, link, http } = target;
  const before = await admin.counters();
  const meter = new Meter(plan.seconds);
  const fleet = new Fleet(terminals, [link], (exchange) => meter.observe(exchange));
  const end = new AbortController();
  setMaxListeners(0, end.signal);

  const approve = sandboxWallet(http, meter);
  const routines = terminals.map(async (terminal) => {
    if (plan.scenario === 'sales') await sell(fleet, terminal, approve, end.signal);
    else if (plan.scenario !== 'miss') await keepPending(fleet, terminal, ttlMs, end.signal);
  });
  await fleet.poll({ perSecond: plan.rate, seconds: plan.seconds });
  end.abort();
  await Promise.all(routines);

  // A node that the load brought down must not take the figures with it.
  const after = await admin.counters().catch(() => before);
  const fromCache = after.cachePolls - before.cachePolls;
  const answered = fromCache + after.ledgerPolls - before.ledgerPolls;
  return {
    ...plan,
    ...meter.readings,
    cacheShare: answered > 0 ? fromCache / answered : null,
    redisFailures: after.redisFailures - before.redisFailures,
  } satisfies Result;
}

function sandboxWallet(http: HttpLink, meter: Meter): Approve {
  return async ({ key }, transactionNo, amount) => {
    const sentAtMs = performance.now();
    const answer = await http.post(
      `/sandbox/payments/${transactionNo}/events`,
      { Authorization: `Bearer ${key}` },
      JSON.stringify({ type: 'approved', approvalNo: transactionNo.slice(-8), amount }),
    );
    meter.add('approve', answer, performance.now() - sentAtMs);
    return answer;
  };
}

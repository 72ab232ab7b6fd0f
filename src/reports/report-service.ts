import type { z } from 'zod';
import type { Scope } from '../cache/formats';
import type { QueryCache } from '../cache/query-cache';
import type { LedgerClock } from '../ledger/clock';
import type { Ledger } from '../ledger/ledger';
import { isByNumber, listPayments, type PaymentFilter } from '../ledger/payment-lists';
import type { Session } from '../ledger/pool';
import { listRefunds } from '../ledger/refund-lists';
import { listTerminalSales, readTotals } from '../ledger/sales-figures';
import { type Access, denial } from '../merchants/access';
import type { Directory } from '../merchants/directory';
import type { Merchant } from '../model/directory';
import { type Page, pageOf } from '../model/paging';
import { paymentOf } from '../model/payment';
import { Refusal } from '../model/refusal';
import { daysOf, type Today, todayIn } from './days';
import { Exports, type Format, listKeyOf } from './exports';
import { ReportSessions } from './report-sessions';
import * as requests from './requests';
import { parseQuery, type Place } from './requests';

const CACHED_PAGES = 3;

/** Where a page begins. */
type Start = Omit<Place, 'after'> & Partial<Place> & { limit: number };

/** Merchants' lists, totals and exports, and the administrator's search. Answers are JSON text. */
export class ReportService {
  private readonly sessions: ReportSessions;
  private readonly exports: Exports;

  constructor(
    ledger: Ledger,
    private readonly cache: QueryCache,
    private readonly access: Access,
    private readonly directory: Directory,
    private readonly clock: LedgerClock,
  ) {
    this.sessions = new ReportSessions(ledger.reports);
    this.exports = new Exports(ledger.payments);
  }

  async payments(key: string, merchantId: string, query: object): Promise<string> {
    const merchant = await this.admit(key, merchantId);
    const { cursor, limit, ...asked } = parseQuery(requests.paymentsQuery, query);
    const start = this.startOf({ cursor, limit, sort: asked.sort }, [merchant.timeZone]);
    const filter = await this.merchantsFilter(merchant, asked, start.today);

    const load = async () => {
      const rows = await listPayments(this.sessions.of(merchantId), filter, overOne(start));
      return nextPage(rows.map(paymentOf), start, (payment) => listKeyOf(payment, filter));
    };
    // Neither being seen nor a refused approval changes a payment, so nothing would drop these.
    if (filter.unseen || filter.approvalNo || filter.search) return JSON.stringify(await load());
    return this.page({ merchantId, kind: 'sales' }, ['payments', filter], start, load);
  }

  async export(key: string, merchantId: string, format: Format, query: object) {
    const merchant = await this.admit(key, merchantId);
    const asked = parseQuery(requests.exportQuery, query);
    const filter = await this.merchantsFilter(merchant, asked, this.today([merchant.timeZone]));
    const session = this.sessions.of(merchantId);
    // A download can outlast its key.
    const whileAdmitted: Session = {
      query: (sql, bindings) =>
        this.admit(key, merchantId).then(() => session.query(sql, bindings)),
    };
    return this.exports.open(whileAdmitted, merchant, filter, format);
  }

  async refunds(key: string, merchantId: string, query: object): Promise<string> {
    const zones = [(await this.admit(key, merchantId)).timeZone];
    const asked = parseQuery(requests.refundsQuery, query);
    const start = this.startOf({ ...asked, sort: 'newest' }, zones);
    const days = daysOf(asked, zones, start.today);

    return this.page({ merchantId, kind: 'sales' }, ['refunds', days], start, async () => {
      const session = this.sessions.of(merchantId);
      const rows = await listRefunds(session, { merchantId, days, ...overOne(start) });
      return nextPage(rows, start, ({ requestedAt, id }) => [Date.parse(requestedAt), id]);
    });
  }

  async terminals(key: string, merchantId: string, query: object): Promise<string> {
    const zones = [(await this.admit(key, merchantId)).timeZone];
    const asked = parseQuery(requests.terminalsQuery, query);
    const start = this.startOf(asked, zones);
    const days = daysOf({ to: asked.day }, zones, start.today);

    // The figures change with every sale, so they are left to the TTL.
    return this.page({ merchantId, kind: 'directory' }, ['terminals', days], start, async () => {
      const question = { merchantId, days, sort: asked.sort, ...overOne(start) };
      const rows = await listTerminalSales(this.sessions.of(merchantId), question);
      return nextPage(rows, start, ({ approvedAmount, posId }) => [approvedAmount, posId]);
    });
  }

  async totals(key: string, merchantId: string, query: object): Promise<string> {
    const { merchant, terminal } = await this.access.identify(key);
    if (merchant.merchantId !== merchantId) throw notTheMerchantsKey();
    const { posId = terminal?.posId, channel, ...asked } = parseQuery(requests.totalsQuery, query);
    if (terminal) await this.access.admit(key, posId!, 'basic');
    else await this.requireTerminal(merchantId, posId);

    const zones = [merchant.timeZone];
    const question = { merchantId, posId, channel, days: daysOf(asked, zones, this.today(zones)) };
    return this.cache.answer({ merchantId, kind: 'sales' }, ['totals', question], () =>
      readTotals(this.sessions.of(merchantId), question),
    );
  }

  /** For the administrator, over all merchants. It is never cached. */
  async search(query: object) {
    const { cursor, limit, ...asked } = parseQuery(requests.adminPaymentsQuery, query);
    await this.directory.catchUp();
    const { merchants, terminals } = this.directory;
    const owner = asked.posId && terminals.get(asked.posId)?.merchant.merchantId;
    const merchantId = asked.merchantId ?? owner;
    const merchant = merchants.get(merchantId ?? '');

    const zones = new Set<string>();
    for (const { timeZone } of merchant ? [merchant] : merchants.values()) zones.add(timeZone);
    if (zones.size === 0) zones.add('UTC');
    const start = this.startOf({ cursor, limit, sort: asked.sort }, [...zones]);
    const filter = filterOf({ ...asked, merchantId }, [...zones], start.today, isByNumber);
    if (asked.posId && (!owner || owner !== merchantId)) return { items: [], nextCursor: null };

    const rows = await listPayments(this.sessions.of(''), filter, overOne(start));
    const items = rows.map((row) => ({ ...paymentOf(row), merchantId: row.merchantId }));
    return nextPage(items, start, (payment) => listKeyOf(payment, filter));
  }

  private async admit(key: string, merchantId: string): Promise<Merchant> {
    const { merchant, terminal } = await this.access.identify(key);
    if (terminal || merchant.merchantId !== merchantId) throw notTheMerchantsKey();
    return merchant;
  }

  private async requireTerminal(merchantId: string, posId: string | undefined): Promise<void> {
    if (posId === undefined) return;
    const { terminals } = this.directory;
    if (terminals.get(posId)?.merchant.merchantId !== merchantId) await this.directory.catchUp();
    if (terminals.get(posId)?.merchant.merchantId !== merchantId) {
      throw denial('noTerminal');
    }
  }

  private async merchantsFilter({ merchantId, timeZone }: Merchant, asked: Asked, today: Today) {
    await this.requireTerminal(merchantId, asked.posId);
    // Tills reuse order numbers, so those are looked for today, like everything else.
    const onAnyDay = ({ transactionNo, search }: PaymentFilter) => Boolean(transactionNo ?? search);
    return filterOf({ ...asked, merchantId }, [timeZone], today, onAnyDay);
  }

  private today(zones: string[]): Today {
    return todayIn(zones, this.clock.nowMs());
  }

  private startOf(asked: { cursor?: Place; sort: string; limit: number }, zones: string[]): Start {
    const { cursor, sort, limit } = asked;
    if (cursor && cursor.sort !== sort) {
      throw new Refusal('malformed', 'cursor belongs to a list with another sort.');
    }
    return { ...(cursor ?? { page: 1, today: this.today(zones), sort }), limit };
  }

  private page(scope: Scope, question: unknown[], start: Start, load: () => Promise<object>) {
    const loadJson = async () => JSON.stringify(await load());
    if (start.page > CACHED_PAGES) return loadJson();
    return this.cache.answer(scope, [...question, start], loadJson);
  }
}

type Asked = z.infer<typeof requests.exportQuery> & { merchantId?: string };

function filterOf(
  { from, to, unseen, ...rest }: Asked,
  zones: string[],
  today: Today,
  isForAnyDay: (filter: PaymentFilter) => boolean,
): PaymentFilter {
  const filter = { ...rest, unseen: unseen === 'true' };
  if (!from && !to && isForAnyDay(filter)) return filter;
  return { ...filter, days: daysOf({ from, to }, zones, today) };
}

const overOne = ({ after, limit }: Start) => ({ after, limit: limit + 1 });

function nextPage<Item>(
  rows: Item[],
  { page, today, sort, limit }: Start,
  keyOf: (item: Item) => Place['after'],
): Page<Item> {
  return pageOf(rows, limit, (last): Place => ({
    page: page + 1,
    today,
    sort,
    after: keyOf(last),
  }));
}

const notTheMerchantsKey = () => new Refusal('unauthenticated', "This needs the merchant's key.");

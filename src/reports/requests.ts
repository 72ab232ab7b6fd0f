import { z } from 'zod';
import { longId, parse, shortId, transactionNo, wholeNumber } from '../model/fields';
import { pageCursor, pageLimit } from '../model/paging';
import { RESPONSE_CODES, type Status } from '../model/states';

const oneOf = <const Choice extends string>(choices: Choice[]) =>
  z.enum(choices, `must be one of ${choices.join(', ')}`);

const NOT_A_DAY = 'must be a day such as 2027-01-02';
export const day = z.iso.date({ error: NOT_A_DAY, abort: true }).regex(/^[^0]/, NOT_A_DAY);

const days = {
  from: day.optional().describe("The merchant's first local day. By default `to`, or today."),
  to: day.optional().describe('The last day, which is included. By default today.'),
};

/** What all cursors hold. `today` stays as on the first page, also when midnight has passed. */
const place = <Id>(id: z.ZodType<Id>) =>
  z.object({
    page: z.int().min(2),
    today: z.tuple([day, day]),
    sort: z.string(),
    after: z.tuple([wholeNumber(0, Number.MAX_SAFE_INTEGER), id]),
  });

export type Place = z.infer<ReturnType<typeof place<string>>>;

const LAST_TIME_MS = Date.UTC(9999, 0);
const placeInTime = (id: z.ZodType<string>) =>
  place(id).refine(({ after }) => after[0] < LAST_TIME_MS);

export const exportQuery = z.strictObject({
  ...days,
  posId: shortId.optional(),
  status: oneOf(Object.keys(RESPONSE_CODES) as Status[]).optional(),
  channel: shortId.optional(),
  transactionNo: transactionNo.optional().describe('Found on any day, unless days are given.'),
  orderNo: longId.optional(),
  approvalNo: longId.optional().describe('Finds refused approvals too.'),
  search: longId
    .optional()
    .describe('A transaction, order or approval number. Found on any day, unless days are given.'),
  unseen: oneOf(['true', 'false'])
    .optional()
    .describe('`true`: approved, but never told to the POS. It may lag 10 s.'),
  sort: oneOf(['newest', 'amount']).default('newest'),
});

export const paymentsQuery = exportQuery.extend({
  limit: pageLimit,
  cursor: pageCursor(placeInTime(transactionNo)),
});

export const adminPaymentsQuery = paymentsQuery.extend({ merchantId: shortId.optional() });

export const refundsQuery = z.strictObject({
  ...days,
  limit: pageLimit,
  cursor: pageCursor(placeInTime(z.guid())),
});

export const terminalsQuery = z.strictObject({
  day: day.optional().describe("The merchant's local day. By default today."),
  sort: oneOf(['sales', 'posId']).default('sales'),
  limit: pageLimit,
  cursor: pageCursor(place(shortId)),
});

export const totalsQuery = z.strictObject({
  ...days,
  posId: shortId.optional(),
  channel: shortId.optional(),
});

/** A form sends the fields that were left empty too. */
export const parseQuery = <T>(schema: z.ZodType<T>, query: object): T =>
  parse(schema, Object.fromEntries(Object.entries(query).filter(([, value]) => value !== '')));

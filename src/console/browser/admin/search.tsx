import type { Ref } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Payment } from '../../../model/payment';
import { counted, dateAndTime, money } from '../shared/format';
import { useLoaded } from '../shared/hooks';
import { Form, Problem, StatusBadge } from '../shared/parts';
import { type Columns, type Page, Table } from './list';
import { admin, withQuery } from './session';

const LIMIT = 100;
const PROMPT = 'Transaction, order or approval number';

export const paymentLink = (transactionNo: string) => (
  <a class="number" href={`#/payments/${transactionNo}`}>
    {transactionNo}
  </a>
);

export function SearchBox(props: { input: Ref<HTMLInputElement>; go: (hash: string) => void }) {
  return (
    <search>
      <Form
        class="search"
        submit={(valueOf) => props.go(withQuery('#/search', { q: valueOf('q') }))}
      >
        <input
          ref={props.input}
          name="q"
          type="search"
          aria-label={PROMPT}
          placeholder={PROMPT}
          autocomplete="off"
          required
        />
        <button class="primary">Find</button>
      </Form>
    </search>
  );
}

type Found = Payment & { merchantId: string };

async function find(text: string) {
  // A number read from a receipt or pasted from a chat has spaces, or is typed in full width.
  const search = text.normalize('NFKC').replace(/[\s\p{Cf}]/gu, '');
  if (!/^[A-Za-z0-9][\w.-]{0,31}$/.test(search)) {
    throw new Error('That is not a number of ours: those have up to 32 letters, digits or dashes.');
  }
  return admin<Page<Found>>(withQuery('/payments', { search, limit: `${LIMIT}` }));
}

const COLUMNS: Columns<Found> = {
  Transaction: ({ transactionNo }) => paymentLink(transactionNo),
  Status: ({ status }) => <StatusBadge status={status} />,
  Amount: ({ amount, currency }) => money(amount, currency),
  Merchant: ({ merchantId }) => merchantId,
  Terminal: ({ posId }) => posId,
  Order: ({ orderNo }) => orderNo,
  Approval: ({ approvalNo }) => approvalNo ?? '–',
  Created: ({ createdAt }) => dateAndTime(createdAt),
};

export function SearchResults({ text }: { text: string }) {
  const { value, error, reload } = useLoaded(() => find(text));
  useEffect(() => {
    const [only, second] = value?.items ?? [];
    if (only && !second) location.replace(`#/payments/${only.transactionNo}`);
  }, [value]);

  if (!value) {
    return error ? <Problem error={error} retry={reload} /> : <p class="empty">Searching…</p>;
  }
  const { items: payments, nextCursor: hasMore } = value;
  if (payments.length === 0) {
    return (
      <p class="card empty" role="status">
        No payment has “{text}” as its transaction, order or approval number. Capitals matter.
      </p>
    );
  }
  return (
    <>
      <h1>
        {counted(payments.length, 'payment')} for “{text}”
      </h1>
      {hasMore && <p class="notice wait">These are the newest. Ask for another of its numbers.</p>}
      <Table columns={COLUMNS} items={payments} />
    </>
  );
}

import { useState } from 'preact/hooks';
import type { AttentionItem, History } from '../../../openapi/admin-answers';
import { counted, dateAndTime, money } from '../shared/format';
import { useLoaded } from '../shared/hooks';
import { Field } from '../shared/parts';
import { FormDialog } from './dialog';
import { type Columns, List, usePages } from './list';
import { paymentLink } from './search';
import { admin } from './session';

const nounOf = ({ refundNo }: AttentionItem) => (refundNo ? 'refund' : 'reversal');

function troubleWith({ kind, state, acceptedAt, attempts, lastError }: AttentionItem): string {
  if (kind === 'contradiction') return `It had ${state}; the channel then said otherwise.`;
  if (acceptedAt) return 'The channel took the order and has reported no result.';
  return `Not delivered in ${counted(attempts, 'attempt')}${lastError ? `: ${lastError}` : '.'}`;
}

export function Attention() {
  const pages = usePages<AttentionItem>('/attention');
  const [resolving, setResolving] = useState<AttentionItem>();

  const columns: Columns<AttentionItem> = {
    What: (item) => (
      <span class={`badge ${item.kind === 'contradiction' ? 'bad' : 'wait'}`}>
        {item.kind === 'contradiction' ? 'Contradicted' : 'Overdue'} {nounOf(item)}
      </span>
    ),
    Payment: ({ transactionNo }) => paymentLink(transactionNo),
    Channel: ({ channelId }) => channelId,
    Since: ({ since }) => dateAndTime(since),
    Trouble: troubleWith,
    '': (item) => (
      <button class="small" onClick={() => setResolving(item)}>
        Resolve
      </button>
    ),
  };

  return (
    <>
      <header>
        <h1>Attention</h1>
        <p class="muted">
          Refunds and reversals that a channel has left hanging or contradicted, oldest first.
        </p>
      </header>
      <List pages={pages} columns={columns} empty="Nothing needs attention." />
      {resolving && (
        <Resolve
          item={resolving}
          onResolved={pages.reload}
          onClose={() => setResolving(undefined)}
        />
      )}
    </>
  );
}

function Resolve(props: { item: AttentionItem; onResolved: () => void; onClose: () => void }) {
  const { item, onResolved, onClose } = props;
  const { value: payment } = useLoaded(() => admin<History>(`/payments/${item.transactionNo}`));

  async function submit(valueOf: (name: string) => string): Promise<void> {
    const resolution = { note: valueOf('note'), result: valueOf('result') || undefined };
    await admin(`/attention/${item.id}/resolve`, 'POST', resolution);
    onResolved();
    onClose();
  }

  return (
    <FormDialog title={`Resolve a ${nounOf(item)}`} action="Resolve" {...{ submit, onClose }}>
      <p>
        {payment && <b>{money(item.amount, payment.currency)}, </b>}approval {item.approvalNo}
        {item.refundNo && `, refund ${item.refundNo}`}. Ask {item.channelId} what happened first:
        this cannot be undone.
      </p>
      {item.kind === 'overdueOrder' && (
        <div class="field">
          <label for="result">Result</label>
          <select id="result" name="result" required>
            <option value="">Choose…</option>
            <option value="SUCCEEDED">The customer has the money back</option>
            {item.refundNo && <option value="FAILED">The refund failed</option>}
          </select>
        </div>
      )}
      <Field label="Note" name="note" hint="Kept in the payment's timeline." required />
    </FormDialog>
  );
}

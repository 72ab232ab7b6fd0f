import type { Payment } from '../../../model/payment';
import { money } from '../shared/format';
import { NextButton } from './next-button';
import type { Sale } from './sale';

interface Props {
  merchantName: string;
  sale: Sale;
}

export function Wallet(props: Props) {
  const { payment, choice, refund } = props.sale;
  return (
    <section class="card device wallet" aria-label="Wallet">
      <h2>Customer's wallet</h2>
      {payment ? (
        <Screen key={refund?.refundNo ?? choice} {...props} payment={payment} />
      ) : (
        <p class="screen muted">Nothing to pay yet.</p>
      )}
    </section>
  );
}

function Screen({ merchantName, sale, payment }: Props & { payment: Payment }) {
  const { act, choice, refund } = sale;
  const says = (words: string, amount = payment.amount) => (
    <div class="screen">
      <p class="muted">{merchantName}</p>
      <p class="amount">{money(amount, payment.currency)}</p>
      <p>{words}</p>
    </div>
  );

  if (refund) {
    return (
      <>
        {says('The shop asks for a refund.', refund.amount)}
        <div class="keys">
          <NextButton onClick={() => act(({ settleRefund }) => settleRefund('refunded'))}>
            Pay it back
          </NextButton>
          <button onClick={() => act(({ settleRefund }) => settleRefund('refund_failed'))}>
            Fail it
          </button>
        </div>
      </>
    );
  }
  if (payment.status === 'REVERSED') return says('Your money is back.');
  if (payment.refundedAmount > 0) return says('Refunded to you.', payment.refundedAmount);
  if (choice === 'approved') return says('You paid.');
  if (choice === 'declined') return says('You declined.');
  if (payment.status !== 'PENDING') return says('This code can no longer be paid.');
  if (choice === 'ignored') {
    return (
      <>
        {says('You walked away. The till asks until the deadline.')}
        <NextButton onClick={() => act(({ expire }) => expire())}>Skip to the deadline</NextButton>
      </>
    );
  }
  return (
    <>
      {says('Pay this shop?')}
      <div class="keys">
        <NextButton onClick={() => act(({ approve }) => approve())}>Approve</NextButton>
        <button onClick={() => act(({ decline }) => decline())}>Decline</button>
        <button onClick={sale.ignore}>Ignore</button>
      </div>
    </>
  );
}

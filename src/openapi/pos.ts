import { newPayment, newRefund } from '../payments/requests';
import { waitRequest } from '../polling/wait-service';
import { createdPayment, payment, refund } from './answers';
import type { Section } from './document';

const CANCEL =
  '`PENDING` becomes `CANCELED`. `APPROVED` in the last hour, unconfirmed and with no refund ' +
  'becomes `REVERSED`. `DECLINED`, `EXPIRED`, `CANCELED` and `REVERSED` are returned as they are.';

export const POS: Section = {
  name: 'POS',
  description: 'What a till asks.',
  keys: ['terminalKey', 'merchantKey'],
  refusals: ['malformed', 'unauthenticated', 'noTerminal', 'tooMany', 'tryAgain'],
  schemas: {
    NewPayment: newPayment,
    Payment: payment,
    CreatedPayment: createdPayment,
    NewRefund: newRefund,
    Refund: refund,
  },
  operations: [
    {
      id: 'createPayment',
      route: 'POST /v1/pos/{posId}/payments',
      summary: 'Create a payment',
      description:
        "`amount` is in minor units of the merchant's currency. On one terminal, an `orderNo` " +
        'names its payment until an hour after the deadline.',
      body: [newPayment, { orderNo: 'A-1042', amount: 12000, description: 'Two coffees' }],
      answers: {
        201: ['Created. Show `qr` to the customer.', createdPayment],
        200: ['A repeat: the same payment, as it stands now.', createdPayment],
      },
      refusals: ['wrongState', 'reused'],
    },
    {
      id: 'getPayment',
      route: 'GET /v1/pos/{posId}/payments/{transactionNo}',
      summary: 'Is it paid?',
      description: 'Ask once a second until it is not `PENDING`, or wait for the next change.',
      query: waitRequest.omit({ transactionNo: true }).partial(),
      answers: { 200: ['The payment, at most a second out of date.', payment] },
      refusals: ['noPayment'],
    },
    {
      id: 'confirmPayment',
      route: 'POST /v1/pos/{posId}/payments/{transactionNo}/final',
      summary: 'Confirm an approved payment',
      description: 'After this it can only be refunded. Leaving it out never reverses a payment.',
      answers: { 200: ['The payment, at stage `CONFIRMED`.', payment] },
      refusals: ['noPayment', 'wrongState'],
    },
    {
      id: 'cancelPayment',
      route: 'POST /v1/pos/{posId}/payments/{transactionNo}/cancel',
      summary: 'Cancel a payment',
      description: CANCEL,
      answers: { 200: ['The payment, closed.', payment] },
      refusals: ['noPayment', 'wrongState'],
    },
    {
      id: 'refundPayment',
      route: 'POST /v1/pos/{posId}/payments/{transactionNo}/refunds',
      summary: 'Refund all or part of a payment',
      description: "Repeat the request to learn the refund's `state`.",
      body: [newRefund, { refundNo: 'R-1', amount: 2000 }],
      answers: {
        202: ['The channel will be asked.', refund],
        200: ['A repeat: the refund as it stands now.', refund],
      },
      refusals: ['noPayment', 'wrongState', 'reused', 'overRefund'],
    },
    {
      id: 'getOrder',
      route: 'GET /v1/pos/{posId}/orders/{orderNo}',
      summary: 'Look a payment up by order number',
      answers: { 200: ['The payment.', payment] },
      refusals: ['noPayment'],
    },
    {
      id: 'cancelOrder',
      route: 'POST /v1/pos/{posId}/orders/{orderNo}/cancel',
      summary: 'Cancel a payment by order number',
      description: `${CANCEL} An unknown order gets 4042, and for an hour cannot be created.`,
      answers: { 200: ['The payment, closed.', payment] },
      refusals: ['noPayment', 'wrongState'],
    },
  ],
};

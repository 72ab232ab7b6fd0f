import { z } from 'zod';
import * as requests from '../reports/requests';
import { channelId, count, pageOf, payment, posId, refund, time } from './answers';
import type { Operation, Section } from './document';

const WORKBOOK = 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet';

const paymentPage = pageOf(payment);

const listedRefund = z.object({
  id: z.string().meta({ format: 'uuid' }),
  ...payment.pick({ transactionNo: true, posId: true, orderNo: true, currency: true }).shape,
  ...refund.shape,
  channel: channelId,
  requestedAt: time,
  settledAt: time.nullable(),
});
const refundPage = pageOf(listedRefund);

const terminalSales = z.object({
  posId,
  name: z.string().nullable(),
  disabled: z.boolean(),
  approvedCount: count,
  approvedAmount: count,
});
const terminalSalesPage = pageOf(terminalSales);

const figures = z.object({
  approvedCount: count,
  approvedAmount: count,
  reversedAmount: count,
  refundedAmount: count,
  netAmount: z.int().describe('Approved, less reversed, less refunded. It can be negative.'),
});
const totals = figures.extend({ byChannel: z.record(z.string(), figures) });

const exportAs = (format: 'Csv' | 'Xlsx', answer: Operation['answers'][number]): Operation => ({
  id: `exportPayments${format}`,
  route: `GET /v1/merchants/{merchantId}/payments.${format.toLowerCase()}`,
  summary: `Export payments as ${format.toUpperCase()}`,
  description: 'The whole list with `description`, streamed. A failure aborts the connection.',
  query: requests.exportQuery,
  answers: { 200: answer },
  refusals: ['noTerminal'],
});

export const MERCHANT: Section = {
  name: 'Merchant',
  description: "A merchant's lists and totals, by its local days.",
  keys: ['merchantKey'],
  refusals: ['malformed', 'unauthenticated', 'tooMany', 'tryAgain'],
  schemas: {
    PaymentPage: paymentPage,
    ListedRefund: listedRefund,
    RefundPage: refundPage,
    TerminalSales: terminalSales,
    TerminalSalesPage: terminalSalesPage,
    Figures: figures,
    Totals: totals,
  },
  operations: [
    {
      id: 'listPayments',
      route: 'GET /v1/merchants/{merchantId}/payments',
      summary: 'List payments',
      query: requests.paymentsQuery,
      answers: { 200: ['A page.', paymentPage] },
      refusals: ['noTerminal'],
    },
    exportAs('Csv', ['UTF-8 with a BOM, and one header row.', 'text/csv']),
    exportAs('Xlsx', ['A workbook that holds ids as text.', WORKBOOK]),
    {
      id: 'listRefunds',
      route: 'GET /v1/merchants/{merchantId}/refunds',
      summary: 'List refunds',
      query: requests.refundsQuery,
      answers: { 200: ['A page, newest first.', refundPage] },
    },
    {
      id: 'listTerminalSales',
      route: 'GET /v1/merchants/{merchantId}/terminals',
      summary: "List terminals with a day's sales",
      description: '`sales` ranks those that sold something. Figures and ranking may lag 70 s.',
      query: requests.terminalsQuery,
      answers: { 200: ['A page.', terminalSalesPage] },
    },
    {
      id: 'getTotals',
      route: 'GET /v1/merchants/{merchantId}/totals',
      summary: 'Total the sales',
      description:
        'Each approval, reversal and refund counts on the day it was committed, so a past day ' +
        "never changes. A terminal's key may read its own.",
      keys: ['merchantKey', 'terminalKey'],
      query: requests.totalsQuery,
      answers: { 200: ['The totals.', totals] },
      refusals: ['noTerminal'],
    },
  ],
};

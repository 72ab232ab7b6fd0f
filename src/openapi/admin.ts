import { z } from 'zod';
import * as requests from '../merchants/requests';
import type { EntryKind } from '../model/directory';
import type { RefusalKind } from '../model/refusal';
import { resolution } from '../payments/requests';
import { attentionQuery } from '../payments/support-service';
import { adminPaymentsQuery } from '../reports/requests';
import * as answers from './admin-answers';
import { merchantId, pageOf, payment } from './answers';
import type { Operation, Section } from './document';

const ADMIN: Pick<Section, 'keys' | 'refusals'> = {
  keys: ['adminKey'],
  refusals: ['malformed', 'unauthenticated', 'tryAgain'],
};

interface Entry {
  kind: EntryKind;
  name: string;
  description: string;
  idName: string;
  missing: RefusalKind;
  shown: z.ZodType;
  secret: 'key' | 'secret';
  withSecret: z.ZodType;
  creation: Pick<Operation, 'route' | 'refusals'> & Required<Pick<Operation, 'body'>>;
}

function sectionOf(entry: Entry): Section {
  const { kind, name, description, shown, secret, withSecret, creation } = entry;
  const noun = name.toLowerCase();
  const one = `/admin/v1/${kind}/{${entry.idName}}` as const;
  const refusals = [entry.missing];
  const page = pageOf(shown);
  return {
    ...ADMIN,
    name: `${name}s`,
    description,
    schemas: {
      [name]: shown,
      [`${name}Page`]: page,
      [`${name}With${secret === 'key' ? 'Key' : 'Secret'}`]: withSecret,
      [`New${name}`]: creation.body[0],
      [`${name}Edit`]: requests.edits[kind],
    },
    operations: [
      {
        ...creation,
        id: `create${name}`,
        summary: `Create a ${noun}`,
        answers: { 201: [`Created, with its ${secret}.`, withSecret] },
      },
      {
        id: `list${name}s`,
        route: `GET /admin/v1/${kind}`,
        summary: `List ${kind}`,
        query: requests.listings[kind],
        answers: { 200: ['A page, by id.', page] },
      },
      {
        id: `get${name}`,
        route: `GET ${one}`,
        summary: `Show a ${noun}`,
        answers: { 200: [`The ${noun}.`, shown] },
        refusals,
      },
      {
        id: `edit${name}`,
        route: `PATCH ${one}`,
        summary: `Edit or disable a ${noun}`,
        body: [requests.edits[kind], { name: 'A new name' }],
        answers: { 200: ['Saved. It holds on every node within 5 s.', shown] },
        refusals,
      },
      {
        id: `rotate${name}`,
        route: `POST ${one}/rotate`,
        summary: `Give a ${noun} a new ${secret}`,
        description: `Every earlier ${secret} ends within \`overlapSeconds\`.`,
        body: [requests.rotation, { overlapSeconds: 86_400 }],
        answers: { 200: [`The ${noun}, with its new ${secret}.`, withSecret] },
        refusals,
      },
    ],
  };
}

export const DIRECTORY = [
  sectionOf({
    kind: 'channels',
    name: 'Channel',
    description: "Wallets' providers.",
    idName: 'channelId',
    missing: 'notFound',
    shown: answers.channel,
    secret: 'secret',
    withSecret: answers.channelWithSecret,
    creation: {
      route: 'POST /admin/v1/channels',
      body: [
        requests.newChannel,
        { channelId: 'bank-qr', name: 'Bank QR', notifyUrl: 'https://bank.example/orders' },
      ],
      refusals: ['reused'],
    },
  }),
  sectionOf({
    kind: 'merchants',
    name: 'Merchant',
    description: "A merchant's key works for all of its terminals.",
    idName: 'merchantId',
    missing: 'notFound',
    shown: answers.merchant,
    secret: 'key',
    withSecret: answers.merchantWithKey,
    creation: {
      route: 'POST /admin/v1/merchants',
      body: [requests.newMerchant, { merchantId: 'cafe', name: 'Cafe', channels: ['bank-qr'] }],
      refusals: ['reused'],
    },
  }),
  sectionOf({
    kind: 'terminals',
    name: 'Terminal',
    description: 'A `posId` is unique across all merchants.',
    idName: 'posId',
    missing: 'noTerminal',
    shown: answers.terminal,
    secret: 'key',
    withSecret: answers.terminalWithKey,
    creation: {
      route: 'POST /admin/v1/merchants/{merchantId}/terminals',
      body: [requests.newTerminal, { posId: 'POS-0002', name: 'Side counter' }],
      refusals: ['notFound', 'reused'],
    },
  }),
];

const paymentPage = pageOf(payment.extend({ merchantId }));
const attentionPage = pageOf(answers.attentionItem);

export const SUPPORT: Section = {
  ...ADMIN,
  name: 'Support',
  description: "Any merchant's payments, and what channels have left hanging.",
  schemas: {
    Payment: payment,
    PaymentPage: paymentPage,
    PaymentHistory: answers.history,
    HistoryEvent: answers.historyEvent,
    AttentionItem: answers.attentionItem,
    AttentionPage: attentionPage,
    Resolution: resolution,
    Resolved: answers.resolved,
  },
  operations: [
    {
      id: 'searchPayments',
      route: 'GET /admin/v1/payments',
      summary: "Search all merchants' payments",
      query: adminPaymentsQuery,
      answers: { 200: ['A page.', paymentPage] },
      refusals: ['tooMany'],
    },
    {
      id: 'getHistory',
      route: 'GET /admin/v1/payments/{transactionNo}',
      summary: 'Show a payment and all that happened to it',
      answers: { 200: ['The payment, with its events in time order.', answers.history] },
      refusals: ['noPayment'],
    },
    {
      id: 'listAttention',
      route: 'GET /admin/v1/attention',
      summary: 'List overdue orders and contradicting events',
      query: attentionQuery,
      answers: { 200: ['A page, oldest first.', attentionPage] },
    },
    {
      id: 'resolveAttention',
      route: 'POST /admin/v1/attention/{id}/resolve',
      summary: 'Resolve an item',
      description: 'An overdue order needs a `result`, which is final. A reversal cannot fail.',
      body: [resolution, { result: 'SUCCEEDED', note: 'The bank confirmed it by phone.' }],
      answers: { 200: ['Resolved.', answers.resolved] },
      refusals: ['notFound', 'wrongState'],
    },
  ],
};

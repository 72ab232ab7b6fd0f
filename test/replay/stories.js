// Conversations that a right gateway could have had, written from the contract.
const { COFFEE, frame, sale, terminal } = require('../capture/support/standard');

const payment = COFFEE;
const refund = (refundNo, amount) => ({ ...payment, refundNo, refund: amount });
const firstSeenAs = (state) => (ask) => ask('PL', payment, state);
const CLOSED_STATES = ['DECLINED', 'EXPIRED', 'CANCELED', 'REVERSED'].flatMap((status) =>
  [2, 3, 4].map((version) => `${status} CLOSED ${version}`),
);
const OTHER_STATES = [
  'PENDING AUTHORIZING 2',
  'PENDING AUTHORIZING 3',
  'APPROVED APPROVED 2 A1',
  'APPROVED APPROVED 5 A1',
  'APPROVED CONFIRMED 5 A1',
  'REVERSED CLOSED 3 A1',
  'REVERSED CLOSED 6 A1',
  'REFUNDED CLOSED 3 A1',
  'REFUNDED CLOSED 7 A1',
];

/** Each takes a terminal's `ask`, and returns its turns. */
const STORIES = {
  ...Object.fromEntries([...CLOSED_STATES, ...OTHER_STATES].map((s) => [s, firstSeenAs(s)])),
  sale,
  'signed on': (ask) => [...ask('SO'), ...sale(ask)],
  'refused before signing on': (ask) => [
    ...ask('PL', payment, '4010'),
    ...ask('SO', {}, '4010'),
    ...ask('SO'),
    ...ask('PL', payment, 'PENDING ISSUED 1'),
  ],
  'disabled meanwhile': (ask) => [...sale(ask), ...ask('PL', payment, '4010')],
  'net cancel': (ask) => [
    ...ask('PC', payment, 'PENDING ISSUED 1'),
    ...ask(
      'PX',
      { ...payment, transactionNo: undefined, answeredWith: payment.transactionNo },
      'REVERSED CLOSED 4 A1',
    ),
    ...ask('OK', payment, '4090 REVERSED CLOSED 4 A1'),
  ],
  cancel: (ask) => [
    ...ask('PX', payment, 'CANCELED CLOSED 3'),
    ...ask('PX', payment, 'CANCELED CLOSED 3'),
  ],
  'cancel refused': (ask) => ask('PX', payment, '4090 APPROVED APPROVED 2 A1'),
  'cancel before creation': (ask) => ask('PC', payment, '4090'),
  'creation repeated': (ask) => [
    ...ask('PC', { ...payment, amount: 5 }, '4091'),
    ...ask('PC', payment, 'APPROVED APPROVED 2 A1'),
    ...ask('PO', payment, 'APPROVED APPROVED 2 A1'),
  ],
  'order number used again': (ask) => [
    ...sale(ask),
    ...sale(ask, { ...payment, transactionNo: '27010300000000000001', amount: 700 }),
  ],
  refunds: (ask) => [
    ...ask('RF', refund('R1', 2000), 'PENDING'),
    ...ask('PL', payment, 'APPROVED APPROVED 3 A1'),
    ...ask('RF', refund('R1', 2000), 'SUCCEEDED'),
    ...ask('RF', refund('R1', 1), '4091'),
    ...ask('RF', refund('R2', 10001), '4092'),
    ...ask('RF', refund('R3', 10000), 'FAILED'),
    ...ask('RF', refund('R4', 10000), 'PENDING'),
    ...ask('PL', payment, 'REFUNDED CLOSED 5 A1'),
    ...ask('RF', refund('R5', 1), '4090'),
  ],
  'waits of a minute': (ask) => {
    const timedOut = ask('PW', { ...payment, after: 1, wait: 60 }, 'PENDING ISSUED 1');
    const [wait, released] = ask('PW', { ...payment, after: 1, wait: 60 }, 'EXPIRED CLOSED 2');
    return [...timedOut, wait, ...ask('PL', payment, 'PENDING ISSUED 1'), released];
  },
  'a lookup that lost the race': (ask) => {
    const [lookUp, stale] = terminal('POS-0001', 1)('PL', payment, 'PENDING ISSUED 1');
    const [cancel, canceled] = ask('PX', payment, 'CANCELED CLOSED 2');
    return [cancel, lookUp, canceled, stale];
  },
  "another gateway's numbers": (ask) => [
    ...ask('SO', { key: 'their-key' }),
    ...sale(ask, { ...payment, transactionNo: 'TX-77' }),
    ...ask('PL', { transactionNo: 'TX-78' }, '4042'),
  ],
  'keep-alives and faulty frames': (ask) => [
    [0, '0000'],
    [1, '0000'],
    ...ask('EC'),
    [0, frame('ZZ000002POS-0001        ')],
    [1, frame('ZZ000002POS-0001        4000')],
    ...ask('PL', { transactionNo: '12' }, '4000'),
  ],
};

module.exports = { STORIES };

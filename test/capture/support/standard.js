// Frames of the standard profile, written from docs/frames.md and not by the product's codec.
const a = (value = '', width) => value.padEnd(width);
const n = (value, width) => String(value).padStart(width, '0');
const frame = (content) => n(content.length, 4) + content;

const KEY = `tgt_${'0123456789abcdef'.repeat(3)}`;
const CODES = {
  PENDING: 1000,
  APPROVED: 0,
  DECLINED: 2001,
  EXPIRED: 2002,
  CANCELED: 2003,
  REVERSED: 2004,
  REFUNDED: 2005,
};

const BODIES = {
  SO: ({ key = KEY }) => a(key, 64),
  EC: () => '',
  PC: ({ orderNo, amount, description }) => a(orderNo, 32) + n(amount, 12) + a(description, 40),
  PL: ({ transactionNo }) => a(transactionNo, 20),
  PO: ({ orderNo }) => a(orderNo, 32),
  PW: ({ transactionNo, after, wait }) => a(transactionNo, 20) + n(after, 4) + n(wait, 2),
  OK: ({ transactionNo }) => a(transactionNo, 20),
  PX: ({ transactionNo, orderNo }) => a(transactionNo, 20) + a(transactionNo ? '' : orderNo, 32),
  RF: ({ transactionNo, refundNo, refund }) =>
    a(transactionNo, 20) + a(refundNo, 32) + n(refund, 12),
};

function replyOf(type, values, state) {
  const isRefusal = /^[45]/.test(state);
  const [code, shown] = isRefusal ? [state.slice(0, 4), state.slice(5)] : ['', state];
  if (type === 'SO' || type === 'EC') return code || '0000';
  if (type === 'RF') return (code || '0000') + a(code ? '' : values.refundNo, 32) + a(shown, 10);
  const qr = type === 'PC' ? a(shown && '000201010212', 512) : '';
  if (!shown) return code + a('', 118) + qr;
  const [status, stage, version, approvalNo] = shown.split(' ');
  return [
    code || n(CODES[status], 4),
    a(values.transactionNo ?? values.answeredWith, 20),
    a(status, 10) + a(stage, 12) + n(version, 4) + n(values.amount, 12) + a(approvalNo, 32),
    '2027010203040520270102030605',
    qr,
  ].join('');
}

/**
 * Returns a function that gives one exchange's two turns. Its `state` is a refusal's code, a
 * payment as "APPROVED CONFIRMED 4 A-77" (status, stage, version, approval), or the two together.
 */
function terminal(posId = 'POS-0001', connection = 0) {
  let seq = 0;
  return (type, values = {}, state = '') => {
    const header = type + n(++seq, 6) + a(posId, 16);
    return [
      [0, frame(header + BODIES[type](values)), connection],
      [1, frame(header + replyOf(type, values, state)), connection],
    ];
  };
}

const COFFEE = {
  transactionNo: '27010284719305562841',
  orderNo: 'A-1042',
  amount: 12000,
  // 똠얌꿍 in CP949.
  description: '\x8c\x63\xbe\xe4\xb2\xe1',
};

/** One payment from creation to FINAL. */
function sale(ask = terminal(), payment = COFFEE) {
  return [
    ...ask('EC'),
    ...ask('PC', payment, 'PENDING ISSUED 1'),
    ...ask('PL', payment, 'PENDING SCANNED 2'),
    ...ask('PL', payment, 'APPROVED APPROVED 3 30018842'),
    ...ask('OK', payment, 'APPROVED CONFIRMED 4 30018842'),
  ];
}

module.exports = { COFFEE, KEY, frame, sale, terminal };

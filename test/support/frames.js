// The standard profile as documented. It shares no code with the gateway's codec, on purpose.
const iconv = require('iconv-lite');

const HEADER = { type: 'A2', seq: 'N6', posId: 'A16' };
const PAYMENT = {
  transactionNo: 'A20',
  status: 'A10',
  stage: 'A12',
  statusVersion: 'N4',
  amount: 'N12',
  approvalNo: 'A32',
  createdAt: 'A14',
  expiresAt: 'A14',
};
const REQUESTS = {
  SO: { key: 'A64' },
  PC: { orderNo: 'A32', amount: 'N12', description: 'A40' },
  PL: { transactionNo: 'A20' },
  PO: { orderNo: 'A32' },
  PW: { transactionNo: 'A20', after: 'N4', wait: 'N2' },
  OK: { transactionNo: 'A20' },
  PX: { transactionNo: 'A20', orderNo: 'A32' },
  RF: { transactionNo: 'A20', refundNo: 'A32', amount: 'N12' },
};
const REPLIES = {
  PC: { ...PAYMENT, qr: 'A512' },
  PL: PAYMENT,
  PO: PAYMENT,
  PW: PAYMENT,
  OK: PAYMENT,
  PX: PAYMENT,
  RF: { refundNo: 'A32', state: 'A10' },
};

const widthOf = (format) => Number(format.slice(1));

/** Puts the length before a frame's content. */
function withLength(content) {
  const bytes = Buffer.from(content);
  return Buffer.concat([Buffer.from(String(bytes.length).padStart(4, '0')), bytes]);
}

/** Values are not checked, so that tests can send bad ones. A Buffer goes in as it is. */
function encodeRequest(values) {
  const fields = Object.entries({ ...HEADER, ...REQUESTS[values.type] }).map(([name, format]) => {
    const value = values[name];
    if (value === undefined) return Buffer.alloc(widthOf(format), ' ');
    const bytes = Buffer.isBuffer(value) ? value : iconv.encode(String(value), 'cp949');
    const padding = Buffer.alloc(widthOf(format) - bytes.length, format[0] === 'N' ? '0' : ' ');
    return Buffer.concat(format[0] === 'N' ? [padding, bytes] : [bytes, padding]);
  });
  return withLength(Buffer.concat(fields));
}

/** An absent value becomes null. Fails unless the reply has its type's full length. */
function decodeReply(frame) {
  const layout = { ...HEADER, code: 'A4', ...REPLIES[frame.toString('latin1', 4, 6)] };
  const values = {};
  let offset = 4;
  for (const [name, format] of Object.entries(layout)) {
    const bytes = frame.subarray(offset, (offset += widthOf(format)));
    const text = iconv.decode(bytes, 'cp949').replace(/ +$/, '');
    values[name] = format[0] === 'N' && /^\d+$/.test(text) ? Number(text) : text || null;
  }
  if (offset !== frame.length) throw new Error(`Expected ${offset} bytes in "${frame}"`);
  return values;
}

module.exports = { decodeReply, encodeRequest, withLength };

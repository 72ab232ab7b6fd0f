import type { Field, FieldType, Profile } from './profile';

const field = (name: string, type: FieldType, width: number): Field => ({ name, type, width });

const transactionNo = field('transactionNo', 'ascii', 20);
const orderNo = field('orderNo', 'ascii', 32);
const refundNo = field('refundNo', 'ascii', 32);
const amount = field('amount', 'number', 12);

const payment = [
  transactionNo,
  field('status', 'ascii', 10),
  field('stage', 'ascii', 12),
  field('statusVersion', 'number', 4),
  amount,
  field('approvalNo', 'ascii', 32),
  field('createdAt', 'time', 14),
  field('expiresAt', 'time', 14),
];

export const STANDARD: Profile = {
  lengthDigits: 4,
  charset: 'cp949',
  header: [field('type', 'ascii', 2), field('seq', 'number', 6), field('posId', 'ascii', 16)],
  replyHeader: [field('responseCode', 'ascii', 4)],
  messages: {
    SO: { operation: 'signOn', request: [field('key', 'ascii', 64)], reply: [] },
    EC: { operation: 'echo', request: [], reply: [] },
    PC: {
      operation: 'create',
      request: [orderNo, amount, field('description', 'text', 40)],
      reply: [...payment, field('qr', 'ascii', 512)],
    },
    PL: { operation: 'lookUp', request: [transactionNo], reply: payment },
    PO: { operation: 'lookUpOrder', request: [orderNo], reply: payment },
    PW: {
      operation: 'wait',
      request: [transactionNo, field('after', 'number', 4), field('wait', 'number', 2)],
      reply: payment,
    },
    OK: { operation: 'confirm', request: [transactionNo], reply: payment },
    PX: { operation: 'cancel', request: [transactionNo, orderNo], reply: payment },
    RF: {
      operation: 'refund',
      request: [transactionNo, refundNo, amount],
      reply: [refundNo, field('state', 'ascii', 10)],
    },
  },
};

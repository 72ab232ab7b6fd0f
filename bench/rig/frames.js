// The frames of the `standard` profile that a poll needs, written apart from the gateway's codec
// so that they check it.
const LENGTH_WIDTH = 4;
/** The type, sequence number and terminal, which a reply echoes. */
const HEADER_WIDTH = 24;

const alpha = (value, width) => (value ?? '').padEnd(width);
const numeric = (value, width) => String(value).padStart(width, '0');
const time = (iso) => iso.replace(/\D/g, '').slice(0, 14);

const frame = (content) => numeric(content.length, LENGTH_WIDTH) + content;
const header = (type, seq, posId) => type + numeric(seq % 1_000_000, 6) + alpha(posId, 16);

/** All of a PL reply that follows the header. */
const paymentFields = (payment) =>
  [
    payment.responseCode,
    payment.transactionNo,
    alpha(payment.status, 10),
    alpha(payment.stage, 12),
    numeric(payment.statusVersion, 4),
    numeric(payment.amount, 12),
    alpha(payment.approvalNo, 32),
    time(payment.createdAt),
    time(payment.expiresAt),
  ].join('');

module.exports = { HEADER_WIDTH, LENGTH_WIDTH, alpha, frame, header, paymentFields };

// What the load sends over each protocol, and how it knows the right answer. An exchange is
// `{request, expected}`, both built before the clock starts.
const { HEADER_WIDTH, LENGTH_WIDTH, alpha, frame, header, paymentFields } = require('./frames');

const exchange = (request, expected) => ({
  request: Buffer.from(request, 'latin1'),
  expected: Buffer.from(expected, 'latin1'),
});

const END_OF_HEADERS = '\r\n\r\n';
const STATUS_OK = Buffer.from('HTTP/1.1 200').readUInt32BE(8);

const http = {
  signOn: () => [],

  poll({ posId, key }, json) {
    const target = `/v1/pos/${posId}/payments/${JSON.parse(json).transactionNo}`;
    const headers = `Host: 127.0.0.1\r\nAuthorization: Bearer ${key}`;
    return exchange(`GET ${target} HTTP/1.1\r\n${headers}${END_OF_HEADERS}`, END_OF_HEADERS + json);
  },

  /** The status and the whole body; the headers hold the date. */
  isRight: (bytes, length, expected) =>
    length > expected.length &&
    bytes.readUInt32BE(8) === STATUS_OK &&
    expected.compare(bytes, length - expected.length, length) === 0,

  isPartial(answer) {
    const headersEnd = answer.indexOf(END_OF_HEADERS);
    if (headersEnd < 0) return true;
    const bodyLength = Number(/^content-length: (\d+)/im.exec(answer)?.[1]);
    return answer.length < headersEnd + END_OF_HEADERS.length + bodyLength;
  },

  isTryAgain: (answer) => answer.startsWith('HTTP/1.1 503'),
};

const tcp = {
  signOn({ posId, key }) {
    const echoed = header('SO', 0, posId);
    return [exchange(frame(echoed + alpha(key, 64)), frame(`${echoed}0000`))];
  },

  poll({ posId }, json, seq) {
    const payment = JSON.parse(json);
    const echoed = header('PL', seq, posId);
    return exchange(frame(echoed + payment.transactionNo), frame(echoed + paymentFields(payment)));
  },

  isRight: (bytes, length, expected) => expected.compare(bytes, 0, length) === 0,
  isPartial: (answer) => answer.length < LENGTH_WIDTH + Number(answer.slice(0, LENGTH_WIDTH)),
  isTryAgain: (answer) => answer.startsWith('5030', LENGTH_WIDTH + HEADER_WIDTH),
};

module.exports = { http, tcp };

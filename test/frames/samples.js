// Values that fit every example profile.
const fs = require('node:fs');
const path = require('node:path');

const EXAMPLES = ['header-length', 'standard', 'stx-cr', 'stx-lrc', 'tpdu', 'van-enq'];

const PAYMENT = {
  transactionNo: '27010284719305562841',
  posId: 'POS-0001',
  orderNo: 'A-1042',
  status: 'APPROVED',
  stage: 'CONFIRMED',
  responseCode: '0000',
  statusVersion: 3,
  amount: 12000,
  approvalNo: '30018842',
  createdAt: '2027-01-02T03:04:05.678Z',
  approvedAt: '2027-01-02T03:04:09.120Z',
  expiresAt: '2027-01-02T03:06:05.678Z',
};

const KEY = `tgt_${'5a'.repeat(24)}`;
const REQUEST = { ...PAYMENT, seq: 7, key: KEY, refundNo: 'R-1', description: '똠양꿍' };

/** The profile that docs/profiles.md builds. */
const WORKED_EXAMPLE = /```yaml\n(.*?)```/s.exec(
  fs.readFileSync(path.join(__dirname, '../../docs/profiles.md'), 'utf8'),
)[1];

module.exports = { EXAMPLES, KEY, PAYMENT, REQUEST, WORKED_EXAMPLE };

// What a till and a wallet must be told, step by step.
const state = (code, status, stage, statusVersion, more) => ({
  code,
  payment: { status, stage, statusVersion, amount: 12000, approvalNo: null, ...more },
});
const issued = state('1000', 'PENDING', 'ISSUED', 1);
const pending = (stage, version) => state('1000', 'PENDING', stage, version);
const approved = (stage, version) =>
  state('0000', 'APPROVED', stage, version, { approvalNo: '30018842' });
const declined = state('2001', 'DECLINED', 'CLOSED', 2);
const expired = state('2002', 'EXPIRED', 'CLOSED', 2);
const canceled = state('2003', 'CANCELED', 'CLOSED', 2);
const reversed = (version, approvalNo = '30018842') =>
  state('2004', 'REVERSED', 'CLOSED', version, { approvalNo });
const refunded = (version) =>
  state('2005', 'REFUNDED', 'CLOSED', version, { approvalNo: '30018842' });
const refund = (state) => ({ code: '0000', refund: { state } });
const notAllowed = ({ payment }) => ({ code: '4090', payment });
const refused = (code) => ({ code, payment: undefined });
const [applied, ignored, reversing] = ['applied', 'ignored', 'reversing'].map((outcome) => ({
  outcome,
}));

// Each starts with a new payment of 12,000. A row is a step, its arguments, and its answer.
const SCENARIOS = {
  'a sale passes through every stage': [
    ['poll', issued],
    ['scan', applied],
    ['poll', pending('SCANNED', 2)],
    ['authorize', applied],
    ['poll', pending('AUTHORIZING', 3)],
    ['approve', applied],
    ['poll', approved('APPROVED', 4)],
    ['final', approved('CONFIRMED', 5)],
    ['poll', approved('CONFIRMED', 5)],
  ],
  'an order number finds its payment': [
    ['poll by order', issued],
    ['approve', applied],
    ['poll by order', approved('APPROVED', 2)],
  ],
  'stages may be skipped but never go back': [
    ['authorize', applied],
    ['scan', ignored],
    ['poll', pending('AUTHORIZING', 2)],
    ['approve', applied],
    ['authorize', ignored],
    ['poll', approved('APPROVED', 3)],
  ],
  'repeats change nothing': [
    ['create again', issued],
    ['scan', applied],
    ['scan', ignored],
    ['approve', applied],
    ['approve', ignored],
    ['create again', approved('APPROVED', 3)],
    ['final', approved('CONFIRMED', 4)],
    ['final', approved('CONFIRMED', 4)],
  ],
  'an order number cannot be reused with other content': [
    ['create with another amount', { code: '4091' }],
    ['create with another description', { code: '4091' }],
    ['poll by order', issued],
  ],
  'FINAL needs an approval': [
    ['final', notAllowed(issued)],
    ['poll', issued],
  ],
  'a decline is final': [
    ['decline', applied],
    ['poll', declined],
    ['approve', reversing],
    ['final', notAllowed(declined)],
    ['cancel', declined],
    ['create again', declined],
  ],
  'a late decline does not undo an approval': [
    ['approve', applied],
    ['decline', ignored],
    ['poll', approved('APPROVED', 2)],
  ],
  'only one approval, of the right amount, is kept': [
    ['approve another amount', reversing],
    ['poll', issued],
    ['approve', applied],
    ['approve a second time', reversing],
    ['poll', approved('APPROVED', 2)],
  ],
  'a late approval does not revive a cancelled order': [
    ['cancel', canceled],
    ['cancel by order', canceled],
    ['approve', reversing],
    ['approve', ignored],
    ['final', notAllowed(canceled)],
    ['reverse', applied],
    ['poll', canceled],
  ],
  'an order cancelled before it is created stays barred': [
    ['cancel the next order', refused('4042')],
    ['create the next order', refused('4090')],
    ['cancel the next order', refused('4042')],
    ['poll the next order', refused('4042')],
  ],
  'a net cancel reverses an approval': [
    ['approve', applied],
    ['cancel by order', reversed(3)],
    ['cancel', reversed(3)],
    ['approve', ignored],
    ['reverse', applied],
    ['reverse', ignored],
    ['refund', 'R1', 1, { code: '4090' }],
  ],
  'a FINAL repeated after a lost reply succeeds, and bars a net cancel': [
    ['approve', applied],
    ['final', approved('CONFIRMED', 3)],
    ['final', approved('CONFIRMED', 3)],
    ['cancel', notAllowed(approved('CONFIRMED', 3))],
  ],
  'a reversal that overtakes its approval closes the payment': [
    ['reverse', applied],
    ['approve', ignored],
    ['cancel', reversed(2, null)],
  ],
  'the reversal of a refused approval leaves the payment alone': [
    ['approve another amount', reversing],
    ['reverse', 'other', applied],
    ['poll', issued],
    ['approve', applied],
    ['reverse', 'second', ignored],
    ['approve a second time', ignored],
    ['poll', approved('APPROVED', 2)],
  ],
  "a channel's reversal fails the pending refunds": [
    ['approve', applied],
    ['final', approved('CONFIRMED', 3)],
    ['refund', 'R1', 5000, refund('PENDING')],
    ['reverse', applied],
    ['refund', 'R1', 5000, refund('FAILED')],
    ['refund succeeds', 'R1', ignored],
    ['poll', reversed(4)],
  ],
  'partial refunds add up to the amount, and no further': [
    ['refund', 'R1', 5000, { code: '4090' }],
    ['approve', applied],
    ['refund', 'R1', 5000, refund('PENDING')],
    ['refund', 'R1', 5000, refund('PENDING')],
    ['refund', 'R1', 5001, { code: '4091' }],
    ['refund', 'R2', 7001, { code: '4092' }],
    ['cancel', notAllowed(approved('APPROVED', 2))],
    ['refund', 'R2', 7000, refund('PENDING')],
    ['refund succeeds', 'R1', applied],
    ['refund succeeds', 'R1', ignored],
    ['poll', approved('APPROVED', 3)],
    ['refund succeeds', 'R2', applied],
    ['poll', refunded(4)],
    ['refund', 'R2', 7000, refund('SUCCEEDED')],
    ['refund', 'R3', 1, { code: '4090' }],
    ['cancel', notAllowed(refunded(4))],
  ],
  "a refund's result is final, and a failure frees its amount": [
    ['approve', applied],
    ['refund', 'R1', 12000, refund('PENDING')],
    ['refund fails', 'R1', applied],
    ['refund succeeds', 'R1', ignored],
    ['refund', 'R1', 12000, refund('FAILED')],
    ['refund', 'R2', 12000, refund('PENDING')],
    ['refund succeeds', 'R2', applied],
    ['refund fails', 'R2', ignored],
    ['poll', refunded(3)],
  ],
  'a failed refund does not bar a net cancel': [
    ['approve', applied],
    ['refund', 'R1', 100, refund('PENDING')],
    ['refund fails', 'R1', applied],
    ['cancel', reversed(3)],
  ],
  'a wait for what has already happened is not held': [
    ['wait', 0, 60, issued],
    ['wait', 1, 0, issued],
    ['approve', applied],
    ['wait', 1, 60, approved('APPROVED', 2)],
  ],
  'what does not exist is not found': [
    ['cancel an unknown payment', refused('4042')],
    ['refund an unknown payment', refused('4042')],
    ['wait for an unknown payment', refused('4042')],
    ['poll an unknown payment', refused('4042')],
    ['poll an unknown order', refused('4042')],
    ['final an unknown payment', refused('4042')],
  ],
  'malformed requests are refused': [
    ['create with no amount', refused('4000')],
    ['create with a bad order number', refused('4000')],
    ['poll a short number', refused('4000')],
    ['refund', 'R1', 0, refused('4000')],
    ['refund', '-', 1, refused('4000')],
    ['wait', 1, 61, refused('4000')],
    ['wait', 1, undefined, refused('4000')],
    ['wait', undefined, 1, refused('4000')],
  ],
};

// These start with a payment whose deadline has just passed.
const OVERDUE_SCENARIOS = {
  'a poll expires it': [
    ['poll', expired],
    ['poll', expired],
  ],
  'a poll by order expires it': [['poll by order', expired]],
  'a cancel finds it expired': [['cancel', expired]],
  'FINAL is refused': [['final', notAllowed(expired)]],
  'an approval whose notice was lost is sent back': [
    ['approve', reversing],
    ['poll', expired],
  ],
  'a repeated create shows it expired': [['create again', expired]],
};

module.exports = { OVERDUE_SCENARIOS, SCENARIOS, issued };

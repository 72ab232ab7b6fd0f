// Each filter and sort of a day's list, asked of the data in history.js.
const { LAST_DAY, ZONE } = require('./history');

const PAGE = 20;
const daysOf = (from = LAST_DAY, to = LAST_DAY) => ({ from, to, zones: [ZONE] });

/** `{name, filter}` for each question. `sample` is one of the merchant's approved payments. */
function listQuestions({ merchantId, posId }, sample) {
  const filters = {
    none: {},
    posId: { posId },
    'status=APPROVED': { status: 'APPROVED' },
    'status=DECLINED': { status: 'DECLINED' },
    channel: { channel: 'points' },
    unseen: { unseen: true },
    orderNo: { orderNo: sample.orderNo },
    approvalNo: { approvalNo: sample.approvalNo },
  };
  return Object.entries(filters).flatMap(([name, filter]) =>
    ['newest', 'amount'].map((sort) => ({
      name,
      filter: { merchantId, days: daysOf(), ...filter, sort },
    })),
  );
}

module.exports = { PAGE, daysOf, listQuestions };

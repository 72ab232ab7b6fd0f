const dns = require('node:dns');
const { postOrder } = require('../../src/channels/webhook');
const { startOrderDesk } = require('../support');

afterEach(() => jest.restoreAllMocks());

test('orders share the look-up of a name that is slow to resolve, and keep no answer', async () => {
  const desk = await startOrderDesk();
  const to = { url: desk.notifyUrl.replace('127.0.0.1', 'bank.test'), secrets: [], nowMs: 0 };
  const post = (signal = new AbortController().signal) =>
    postOrder({ id: 'order', refundNo: null }, to, signal);
  const lookup = jest.spyOn(dns, 'lookup').mockImplementation(() => {});
  const answerLookUp = (...result) => lookup.mock.lastCall[2](...result);

  const aborter = new AbortController();
  const timedOut = post(aborter.signal);
  aborter.abort();
  await expect(timedOut).rejects.toThrow('aborted');
  const failing = Promise.allSettled([post(), post()]);
  expect(lookup).toHaveBeenCalledTimes(1);
  answerLookUp(new Error('EAI_AGAIN'));
  expect((await failing).map(({ reason }) => reason.message)).toEqual(['EAI_AGAIN', 'EAI_AGAIN']);

  const retries = Promise.all([post(), post()]);
  expect(lookup).toHaveBeenCalledTimes(2);
  answerLookUp(null, [{ address: '127.0.0.1', family: 4 }]);
  await retries;
  expect(desk.received).toHaveLength(2);
});

// The look at all waiters, with a look-up that hangs as it does on a locked payment.
const { WaitService } = require('../../src/polling/wait-service');

test("a look-up that hangs is not repeated, and delays no other waiter's", async () => {
  const [stuck, other] = ['1'.repeat(20), '2'.repeat(20)];
  const approved = { version: 2, pending: false };
  const lookUp = jest.fn(async () => ({ version: 1, pending: true }));
  const access = { admit() {}, confirm() {} };
  const waits = new WaitService(access, { lookUp }, { add() {} }, { gauge() {} });
  const wait = (transactionNo) =>
    waits.wait('key', 'POS-1', { transactionNo, after: 1, wait: 60 }, () => 'here');
  const [stuckAnswer, otherAnswer] = [wait(stuck), wait(other)];
  await new Promise(setImmediate);

  let unlock;
  lookUp.mockReturnValueOnce(new Promise((resolve) => (unlock = resolve)));
  await waits.recheckAll();
  lookUp.mockClear().mockResolvedValue(approved);
  await waits.recheckAll();
  expect(await otherAnswer).toBe(approved);
  expect(lookUp.mock.calls.map(([, transactionNo]) => transactionNo)).toEqual([other]);

  unlock(approved);
  expect(await stuckAnswer).toBe(approved);
});

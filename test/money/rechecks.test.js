// What repeats a waiter's look-up. No timer runs here, so neither can stand in for the other.
const { WaitService } = require('../../src/polling/wait-service');

const [first, second] = ['1'.repeat(20), '2'.repeat(20)];
const approved = { version: 2, pending: false };

let lookUp, waits, firstAnswer, secondAnswer;
beforeEach(async () => {
  lookUp = jest.fn(async () => ({ version: 1, pending: true }));
  const access = { admit() {}, confirm() {} };
  waits = new WaitService(access, { lookUp }, { add() {} }, { gauge() {} });
  [firstAnswer, secondAnswer] = [first, second].map((transactionNo) =>
    waits.wait('key', 'POS-1', { transactionNo, after: 1, wait: 60 }, () => 'here'),
  );
  await new Promise(setImmediate);
});
afterEach(() => waits.stop());

const lookedUp = () => lookUp.mock.calls.map(([, transactionNo]) => transactionNo);

test("a hint repeats its own payment's look-up", async () => {
  lookUp.mockClear().mockResolvedValue(approved);
  waits.hint(second);
  expect(lookedUp()).toEqual([second]);
  expect(await secondAnswer).toBe(approved);
});

test("a look-up that hangs is not repeated, and delays no other waiter's", async () => {
  let unlock;
  lookUp.mockReturnValueOnce(new Promise((resolve) => (unlock = resolve)));
  await waits.recheckAll();
  lookUp.mockClear().mockResolvedValue(approved);
  await waits.recheckAll();
  expect(await secondAnswer).toBe(approved);
  expect(lookedUp()).toEqual([second]);

  unlock(approved);
  expect(await firstAnswer).toBe(approved);
});

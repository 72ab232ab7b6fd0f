// Many keys in a short time: copies of a real payment, written by the gateway's own script.
const assert = require('node:assert/strict');
const Redis = require('ioredis');
const { CURSOR_KEY, parseCursor, scriptInput } = require('../../dist/cache/formats');
const { SCRIPTS } = require('../../dist/cache/scripts');

const BATCH_SIZE = 1000;

/** Empties a Redis that a gateway has used and left, and returns `used_memory` with `keyCount`. */
async function memoryWithKeys(url, payment, keyCount) {
  const redis = new Redis(url, { scripts: SCRIPTS });
  try {
    const cursor = await redis.get(CURSOR_KEY);
    await redis.flushall();
    await redis.set(CURSOR_KEY, cursor);
    const deadlineMs = Date.now() + 3_600_000;
    for (let done = 0; done < keyCount; done += BATCH_SIZE) {
      const snapshots = Array.from({ length: Math.min(BATCH_SIZE, keyCount - done) }, (_, at) => {
        const transactionNo = String(done + at).padStart(20, '0');
        const json = JSON.stringify({ ...payment, transactionNo });
        return { ...payment, transactionNo, json, deadlineMs, version: payment.statusVersion };
      });
      const { keys, values } = scriptInput(snapshots);
      const header = [cursor, parseCursor(cursor).epoch, 'refill'];
      await redis.writeSnapshots(keys.length, keys, [...header, ...values]);
    }
    assert.equal(await redis.dbsize(), keyCount + 1);
    return Number(/^used_memory:(\d+)/m.exec(await redis.info('memory'))[1]);
  } finally {
    redis.disconnect();
  }
}

module.exports = { memoryWithKeys };

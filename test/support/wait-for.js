const { setTimeout: sleep } = require('node:timers/promises');

/** Repeats `check` until it neither throws nor returns false or null, and returns its result. */
async function waitFor(check, { timeoutMs = 20_000, intervalMs = 50 } = {}) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      const result = await check();
      if (result !== false && result !== null) return result;
      throw new Error(`Waited ${timeoutMs} ms in vain for ${check}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(intervalMs);
  }
}

module.exports = { waitFor };

// The load generator. It shares a core with Redis and PostgreSQL, so a poll costs it one write,
// one read into a shared buffer and one comparison.
const net = require('node:net');
const { setTimeout: sleep } = require('node:timers/promises');

const SILENCE_LIMIT_MS = 30_000;
const readBuffer = Buffer.alloc(64 * 1024);

/**
 * Deals the terminals out to connections, as `{signOns, polls}` for each. A connection speaks for
 * several terminals when there are more of those, and shares one when there are fewer.
 */
function planConnections(protocol, terminals, connectionCount) {
  let seq = 0;
  const plans = Array.from({ length: connectionCount }, () => ({ signOns: [], polls: [] }));
  for (let turn = 0; turn < Math.max(terminals.length, connectionCount); turn++) {
    const terminal = terminals[turn % terminals.length];
    const { signOns, polls } = plans[turn % connectionCount];
    signOns.push(...protocol.signOn(terminal));
    for (const json of terminal.payments) polls.push(protocol.poll(terminal, json, ++seq));
  }
  return plans;
}

/** Keeps one request in flight. Any answer but the right one, or "try again", is a failure. */
class Connection {
  #protocol;
  #tally;
  #socket;
  #inFlight;
  #partial;
  #next;
  #done;

  constructor({ protocol, port, plan, tally, fail }) {
    this.plan = plan;
    this.#protocol = protocol;
    this.#tally = tally;
    this.#socket = net.connect({
      host: '127.0.0.1',
      port,
      noDelay: true,
      onread: { buffer: readBuffer, callback: (length) => this.#receive(readBuffer, length) },
    });
    this.#socket.on('error', fail).on('end', () => fail(new Error('a connection was closed')));
  }

  /** Sends what `next` returns, until it returns nothing. */
  run(next) {
    return new Promise((resolve) => {
      this.#next = next;
      this.#done = resolve;
      this.#sendNext();
    });
  }

  close() {
    this.#socket.destroy();
  }

  #sendNext() {
    this.#inFlight = this.#next();
    if (this.#inFlight) this.#socket.write(this.#inFlight.request);
    else this.#done();
  }

  #receive(bytes, length) {
    if (this.#partial) {
      bytes = Buffer.concat([this.#partial, bytes.subarray(0, length)]);
      length = bytes.length;
      this.#partial = undefined;
    }
    if (this.#inFlight && this.#protocol.isRight(bytes, length, this.#inFlight.expected)) {
      this.#tally.right++;
      this.#sendNext();
    } else {
      this.#receiveOther(bytes.toString('latin1', 0, length));
    }
  }

  #receiveOther(answer) {
    if (!this.#inFlight) {
      this.#socket.destroy(new Error(`an answer that nobody asked for:\n${answer}`));
    } else if (this.#protocol.isPartial(answer)) {
      this.#partial = Buffer.from(answer, 'latin1');
    } else if (this.#protocol.isTryAgain(answer)) {
      this.#tally.tryAgain++;
      this.#socket.write(this.#inFlight.request);
    } else {
      const expected = this.#inFlight.expected.toString().trimStart();
      this.#socket.destroy(new Error(`a wrong answer:\n${answer}\nExpected:\n${expected}`));
    }
  }
}

/** Connects and signs on, then resolves as `drive(connections, tally)` does, or with a failure. */
async function withConnections({ protocol, port, plans }, drive) {
  const tally = { right: 0, tryAgain: 0 };
  let fail;
  const failure = new Promise((_, reject) => (fail = reject));
  const connections = plans.map((plan) => new Connection({ protocol, port, plan, tally, fail }));

  let rightAtLastCheck;
  const watchdog = setInterval(() => {
    if (tally.right === rightAtLastCheck) fail(new Error('the answers stopped coming'));
    rightAtLastCheck = tally.right;
  }, SILENCE_LIMIT_MS);

  try {
    const signedOn = Promise.all(connections.map((each) => each.run(inOrder(each.plan.signOns))));
    return await Promise.race([signedOn.then(() => drive(connections, tally)), failure]);
  } finally {
    clearInterval(watchdog);
    for (const connection of connections) connection.close();
  }
}

/**
 * Polls in random order for as long as `observe(tally)` takes, and resolves with its result.
 * `tally` counts answers as they come: `{right, tryAgain}`.
 */
function underLoad(load, observe) {
  return withConnections(load, async (connections, tally) => {
    let polling = true;
    const drained = Promise.all(
      connections.map((each) => each.run(() => (polling ? anyOf(each.plan.polls) : undefined))),
    );
    const result = await observe(tally);
    polling = false;
    await drained;
    return result;
  });
}

/**
 * Polls on a fixed schedule, and resolves with each answer's delay in ms. A delay counts
 * from when the poll was due, so a stall is charged to every poll that it held back.
 */
function atFixedRate(load, perSecond, seconds) {
  return withConnections(load, async (connections) => {
    const delaysMs = new Float64Array(Math.round(perSecond * seconds));
    const idle = [...connections];
    const startMs = performance.now();
    const dueAtMs = (index) => startMs + (1000 * index) / perSecond;
    let sent = 0;

    function sendDue() {
      const nowMs = performance.now();
      while (idle.length > 0 && sent < delaysMs.length && dueAtMs(sent) <= nowMs) {
        const [connection, index] = [idle.shift(), sent++];
        connection.run(inOrder([anyOf(connection.plan.polls)])).then(() => {
          delaysMs[index] = performance.now() - dueAtMs(index);
          if (idle.push(connection) === 1) sendDue();
        });
      }
    }

    while (sent < delaysMs.length || idle.length < connections.length) {
      sendDue();
      await sleep(1);
    }
    return delaysMs;
  });
}

const anyOf = (exchanges) => exchanges[Math.floor(Math.random() * exchanges.length)];

function inOrder(exchanges) {
  let index = 0;
  return () => exchanges[index++];
}

module.exports = { atFixedRate, planConnections, underLoad };

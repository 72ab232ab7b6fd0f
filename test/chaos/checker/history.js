// Reads a history: two files of JSON lines, with times in milliseconds on one clock.
//
// polls.jsonl has an exchange for each poll: {node, protocol, fromMs, toMs, request, code, shown}.
// events.jsonl has the rest, by `kind`:
//   exchange  any other request of a till or a channel
//   state     a state of a payment, committed after `afterMs` and by `byMs`; or, with `restored`,
//             the one to which a restored backup took it back (version 0 if it is gone)
//   order     an order as it reached a channel
//   fault     its name, the nodes whose failures it `excuses`, when it was repaired (`repairedMs`),
//             and when those nodes were ready again (`toMs`)
//   stall     a time in which the machine itself hardly ran
//   calm      a time with no fault, and each node's counters `before` and `after`
//   exit      a node was stopped
//   restore   what was committed in this time was lost on purpose
//   end       what the ledger held when all had settled
const fs = require('node:fs');
const path = require('node:path');
const readline = require('node:readline');

async function eachLine(file, take) {
  const lines = readline.createInterface(fs.createReadStream(file));
  for await (const line of lines) take(JSON.parse(line));
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const overlaps = (one, other, marginMs = 0) =>
  one.fromMs <= other.toMs + marginMs && other.fromMs <= one.toMs + marginMs;

/** Codes below 4000 are a payment's status. */
const succeeded = ({ code }) => /^[0-3]\d{3}$/.test(code);

async function readHistory(folder) {
  const events = [];
  await eachLine(path.join(folder, 'events.jsonl'), (event) => events.push(event));
  const kinds = groupBy(events, ({ kind }) => kind);
  const all = (kind) => kinds.get(kind) ?? [];
  const numbers = new Map(all('state').map((state) => [state.orderNo, state.transactionNo]));
  const numberOf = ({ request, shown }) =>
    request.transactionNo ?? shown.transactionNo ?? numbers.get(request.orderNo);
  const timelines = groupBy(all('state'), (state) => state.transactionNo);
  return {
    all,
    numberOf,
    timelines,
    timelineOf: (exchange) => timelines.get(numberOf(exchange)) ?? [],
    /** The polls are too many to hold. */
    eachPoll: (take) => eachLine(path.join(folder, 'polls.jsonl'), take),
  };
}

module.exports = { groupBy, overlaps, readHistory, succeeded };

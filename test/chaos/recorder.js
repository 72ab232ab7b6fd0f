// Writes a run's history, in the form that checker/history.js describes.
const fs = require('node:fs');
const path = require('node:path');
const { NOT_SENT } = require('../../dist/load/fleet');

const FLUSH_AT_LENGTH = 1 << 18;
const SHOWN = [
  ...['transactionNo', 'status', 'stage', 'statusVersion', 'amount', 'approvalNo'],
  ...['refundedAmount', 'channel', 'outcome', 'state'],
];

/** The time of day, from a clock that never steps. */
const wallMs = (monotonicMs = performance.now()) =>
  Math.round((performance.timeOrigin + monotonicMs) * 10) / 10;

class Lines {
  #file;
  #held = '';

  constructor(file) {
    this.#file = file;
    fs.writeFileSync(file, '');
  }

  add(entry) {
    this.#held += `${JSON.stringify(entry)}\n`;
    if (this.#held.length > FLUSH_AT_LENGTH) this.flush();
  }

  flush() {
    fs.appendFileSync(this.#file, this.#held);
    this.#held = '';
  }
}

class Recorder {
  pollsAnswered = 0;
  #polls;
  #events;

  constructor(folder) {
    this.#polls = new Lines(path.join(folder, 'polls.jsonl'));
    this.#events = new Lines(path.join(folder, 'events.jsonl'));
  }

  note(kind, fields) {
    this.#events.add({ kind, ...fields });
  }

  /** Takes a terminal's exchange from the fleet, or a channel's in the same shape. */
  exchange({ request, answer, link, sentAtMs, answeredAtMs }) {
    if (answer === NOT_SENT) return;
    const shown = {};
    for (const name of SHOWN) shown[name] = answer.fields[name] ?? undefined;
    const entry = {
      node: link.node,
      protocol: link.protocol,
      fromMs: wallMs(sentAtMs),
      toMs: wallMs(answeredAtMs),
      request,
      code: answer.code,
      shown,
    };
    if (request.operation !== 'lookUp') return this.note('exchange', entry);
    this.#polls.add(entry);
    if (shown.status) this.pollsAnswered++;
  }

  flush() {
    this.#polls.flush();
    this.#events.flush();
  }

  /** Sales that were abandoned may still report, but their folder may be gone. */
  close() {
    this.flush();
    this.#polls = this.#events = { add() {} };
  }
}

module.exports = { Recorder, wallMs };

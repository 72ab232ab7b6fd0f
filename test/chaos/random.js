const { createHash } = require('node:crypto');

/** The same numbers for the same seed and name, whatever other streams are drawn meanwhile. */
class Random {
  #name;
  #drawn = 0;

  constructor(seed, name) {
    this.#name = `${seed}/${name}`;
  }

  /** From 0 to just under `limit`. */
  below(limit) {
    const digest = createHash('sha1').update(`${this.#name}/${this.#drawn++}`).digest();
    return Math.floor((digest.readUInt32BE() / 2 ** 32) * limit);
  }

  chance(percent) {
    return this.below(100) < percent;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  shuffled(items) {
    const left = [...items];
    return items.map(() => left.splice(this.below(left.length), 1)[0]);
  }
}

module.exports = { Random };

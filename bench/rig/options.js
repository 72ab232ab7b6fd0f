// Readers for the suites' command-line options.
const { InvalidArgumentError } = require('commander');

function count(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

function duration(text) {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('Give a number of seconds above 0.');
  return Number(text);
}

const someOf = (choices) => (text) => {
  const chosen = text.split(',');
  if (!chosen.every((choice) => choices.includes(choice))) {
    throw new InvalidArgumentError(`Choose from ${choices.join(', ')}, with commas between.`);
  }
  return choices.filter((choice) => chosen.includes(choice));
};

module.exports = { count, duration, someOf };

// Summing up rounds, and printing them as Markdown that the docs can take as it is.
function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** `share` is 0.99 for the p99. */
const percentile = (values, share) =>
  Float64Array.from(values).sort()[Math.ceil(share * values.length) - 1];

const milliseconds = (value) => `${value.toFixed(value < 10 ? 2 : 0)} ms`;
const whole = (value) => Math.round(value).toLocaleString('en-US');
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const times = (ratio) => `${ratio.toFixed(2)}x`;

/** The median, then the lowest and the highest. */
const withSpread = (values, format) =>
  `${format(median(values))} (${format(Math.min(...values))} to ${format(Math.max(...values))})`;

/** The keys of the rows are the headings. */
function table(rows) {
  const headings = Object.keys(rows[0]);
  const cells = rows.map(Object.values);
  const widths = headings.map((heading, column) =>
    Math.max(heading.length, ...cells.map((row) => row[column].length)),
  );
  return [headings, widths.map((width) => '-'.repeat(width)), ...cells]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}

module.exports = { median, milliseconds, percent, percentile, table, times, whole, withSpread };

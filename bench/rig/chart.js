const { whole } = require('./figures');

const ROW = 26;
const LABEL_WIDTH = 150;
const LONGEST_BAR = 400;
const WIDTH = 640;

/** Horizontal bars as SVG, from `{label, value, ours}`. */
function barChart(title, bars) {
  const largest = Math.max(...bars.map(({ value }) => value));
  const rows = bars.map(({ label, value, ours }, index) => {
    const y = ROW * (index + 1.5);
    const length = Math.round((LONGEST_BAR * value) / largest);
    const fill = ours ? '#1a7f5a' : '#9aa5b1';
    return (
      `<text x="${LABEL_WIDTH - 8}" y="${y + 14}" text-anchor="end">${label}</text>` +
      `<rect x="${LABEL_WIDTH}" y="${y}" width="${length}" height="19" fill="${fill}"/>` +
      `<text x="${LABEL_WIDTH + length + 6}" y="${y + 14}">${whole(value)}</text>`
    );
  });
  const size = `width="${WIDTH}" height="${ROW * (bars.length + 2)}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13">`,
    `<rect ${size} fill="white"/>`,
    `<text x="${LABEL_WIDTH}" y="24" font-weight="bold">${title}</text>`,
    ...rows,
    '</svg>\n',
  ].join('\n');
}

module.exports = { barChart };

const { execFileSync } = require('node:child_process');
const { ROOT } = require('../support');

test('a command that is interrupted under its progress bar leaves the terminal as it was', () => {
  const script = `
    function write(text) {
      fs.writeSync(1, text);
      if (text.includes('%')) process.exit();
    }
    Object.assign(process.stderr, { isTTY: true, write });
    require('./dist/cli/progress').progressBar('Reading', 4).advance(1);`;
  const shown = execFileSync(process.execPath, ['-e', script], { cwd: ROOT, encoding: 'utf8' });
  expect(shown).toMatch(/Reading \[=+-+\] 25%/);
  // What turns a mode, such as line wrapping, on or off.
  expect(shown).not.toContain('\x1b[?');
});

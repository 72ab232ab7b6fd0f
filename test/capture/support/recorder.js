const { spawn } = require('node:child_process');
const { once } = require('node:events');
const path = require('node:path');
const { onCleanUp, ROOT, waitFor } = require('../../support');

/** Starts `tillgate record` on a free port. `stop` resolves to the exit status. */
async function startRecorder(file, targetPort, options = []) {
  const command = ['record', file, '--listen', '0', '--target', String(targetPort), ...options];
  const child = spawn(process.execPath, [path.join(ROOT, 'dist/cli/main.js'), ...command]);
  const exited = once(child, 'close');
  const stop = async (signal = 'SIGINT') => {
    child.kill(signal);
    return (await exited)[0];
  };
  onCleanUp(() => stop('SIGKILL'));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  await waitFor(() => output.includes('\n'), { timeoutMs: 50_000 });
  const [, port] = /^Recording 127.0.0.1:(\d+)/.exec(output) ?? [];
  if (!port) throw new Error(output);
  return { port: Number(port), stop };
}

module.exports = { startRecorder };

// A Node server under measurement: the gateway or a baseline.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const readline = require('node:readline');

const running = new Set();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/** The caller's own variables stay out, so that no setting of theirs names a real database. */
const environmentWith = (variables) => ({
  PATH: process.env.PATH,
  NODE_ENV: 'production',
  ...variables,
});

/** Resolves with the ports in the server's "Listening" line. Its other complaints are passed on. */
async function startServer({ name, core, nodeArguments, variables }) {
  const child = spawn('taskset', ['--cpu-list', `${core}`, process.execPath, ...nodeArguments], {
    env: environmentWith(variables),
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  running.add(child);
  const exited = once(child, 'exit').finally(() => running.delete(child));

  const { httpPort, tcpPort, adminPort, profilePorts } = await new Promise((resolve, reject) => {
    exited.then(() => reject(new Error(`${name} ended before it listened`)), reject);
    readline.createInterface({ input: child.stdout }).on('line', (line) => {
      if (line.includes('"message":"Listening"')) resolve(JSON.parse(line));
      else if (/"level":"(warn|error)"/.test(line)) console.error(`${name}: ${line}`);
    });
  });

  async function stop() {
    child.kill('SIGKILL');
    await exited;
  }
  const ports = { http: httpPort, tcp: tcpPort, admin: adminPort, profiles: profilePorts };
  return { name, child, ports, stop };
}

module.exports = { environmentWith, startServer };

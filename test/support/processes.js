// The built `tillgate` command, run as users run it.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const path = require('node:path');
const supertest = require('supertest');
const { onCleanUp, temporaryFolder } = require('./cleanup');
const { waitFor } = require('./wait-for');

const ROOT = path.join(__dirname, '..', '..');
const MAIN = path.join(ROOT, 'dist', 'cli', 'main.js');
const FREE_PORTS = { TILLGATE_HTTP_PORT: '0', TILLGATE_TCP_PORT: '0', TILLGATE_ADMIN_PORT: '0' };

class Tillgate {
  stdout = '';
  stderr = '';

  constructor(args, env) {
    // Only PATH is inherited: a developer's own DATABASE_URL must never reach a test.
    this.child = spawn(process.execPath, [MAIN, ...args], {
      env: { PATH: process.env.PATH, TMPDIR: temporaryFolder(), ...FREE_PORTS, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.exited = once(this.child, 'close').then(([status, signal]) => status ?? signal);
    onCleanUp(() => this.stop('SIGKILL'));
  }

  /** The complete JSON lines written so far. */
  get logs() {
    const lines = this.stdout.split('\n').slice(0, -1);
    return lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
  }

  /** supertest, on the POS port. */
  get http() {
    return supertest(`http://127.0.0.1:${this.httpPort}`);
  }

  /** supertest, on the admin port. */
  get adminHttp() {
    return supertest(`http://127.0.0.1:${this.adminPort}`);
  }

  /** The sum of a metric's series that have these labels. Fails if there is no such metric. */
  async metric(name, labels = {}) {
    const { text } = await this.adminHttp.get('/metrics').expect(200);
    if (!text.includes(`# TYPE ${name} `)) throw new Error(`There is no metric ${name}`);
    const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
    return text
      .split('\n')
      .filter((line) => line.split(/[{ ]/)[0] === name && wanted.every((l) => line.includes(l)))
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }

  /** Resolves to the exit status, or to the name of the signal that ended the process. */
  stop(signal = 'SIGTERM') {
    this.child.kill(signal);
    return this.exited;
  }
}

/** Runs a command to its end. */
async function runTillgate(args, env = {}) {
  const run = new Tillgate(args, env);
  return { status: await run.exited, stdout: run.stdout, stderr: run.stderr };
}

/** Starts `serve` or `sandbox`, and waits until it listens. */
async function startTillgate(command, env) {
  const node = new Tillgate([command], env);
  let ended = false;
  node.exited.then(() => (ended = true));
  const listening = () => node.logs.find(({ message }) => message === 'Listening');
  await waitFor(() => ended || Boolean(listening()), { timeoutMs: 55_000 });
  if (ended) throw new Error(`tillgate ${command} ended:\n${node.stdout}${node.stderr}`);
  const { httpPort, tcpPort, adminPort, profilePorts } = listening();
  return Object.assign(node, { httpPort, tcpPort, adminPort, profilePorts });
}

async function migrate(databaseUrl) {
  const { status, stderr } = await runTillgate(['migrate'], { DATABASE_URL: databaseUrl });
  if (status !== 0) throw new Error(`tillgate migrate failed:\n${stderr}`);
}

module.exports = { ROOT, migrate, runTillgate, startTillgate };

// Private PostgreSQL and Redis servers for tests and benchmarks, on loopback, in temporary folders.
const { execFile, spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');
const { locate, unprivilegedUser } = require('./programs');

const START_TIMEOUT_MS = 60_000;

const running = new Set();
process.on('exit', () => running.forEach((server) => server.abandon()));

async function freePort() {
  const listener = net.createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await once(listener.close(), 'close');
  return port;
}

/** A server that can be killed, frozen and started again on the same port and data. */
class Server {
  #launch;
  #child;
  #closed;

  constructor({ url, port, folder, ...launch }) {
    Object.assign(this, { url, port, folder });
    this.#launch = launch;
  }

  get pid() {
    return this.#child.pid;
  }

  get #alive() {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  async start() {
    const { command, cpus, user, readyLine } = this.#launch;
    const [program, ...args] = cpus === undefined ? command : ['taskset', '-c', cpus, ...command];
    const logFile = path.join(this.folder, 'server.log');
    const log = fs.openSync(logFile, 'w');
    this.#child = spawn(program, args.map(String), {
      ...user,
      cwd: this.folder,
      env: { ...process.env, LC_ALL: 'C' },
      stdio: ['ignore', log, log],
    });
    fs.closeSync(log);
    await once(this.#child, 'spawn');
    this.#closed = once(this.#child, 'close');
    running.add(this);

    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!readyLine.test(fs.readFileSync(logFile, 'utf8'))) {
      if (!this.#alive || Date.now() > deadline) {
        const output = fs.readFileSync(logFile, 'utf8');
        await this.stop();
        throw new Error(`${command[0]} did not start:\n${output}`);
      }
      await sleep(10);
    }
    return this;
  }

  /** Ends the server with no chance to save, and keeps its files for `start()`. */
  async kill() {
    this.resume();
    if (this.#alive) this.#child.kill(this.#launch.killSignal);
    await this.#closed;
  }

  async restart() {
    await this.kill();
    await this.start();
  }

  /** Freezes the server with its sockets open. */
  pause() {
    this.#signalFamily('SIGSTOP');
  }

  resume() {
    this.#signalFamily('SIGCONT');
  }

  /** Ends the server and deletes its files. */
  async stop() {
    await this.kill();
    this.abandon();
  }

  /** As `stop()`, for when there is no time to wait. */
  abandon() {
    this.resume();
    if (this.#alive) this.#child.kill(this.#launch.killSignal);
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    running.delete(this);
  }

  // Each PostgreSQL backend has a process group of its own, so they are signalled one by one.
  #signalFamily(signal) {
    if (!this.#alive) return;
    this.#child.kill(signal);
    const { stdout } = spawnSync('pgrep', ['-P', String(this.pid)], { encoding: 'utf8' });
    for (const pid of stdout?.match(/\d+/g) ?? []) {
      try {
        process.kill(Number(pid), signal);
      } catch (error) {
        if (error.code !== 'ESRCH') throw error;
      }
    }
  }
}

/** `cpus` is a list for taskset; `settings` are PostgreSQL's own, such as `{ fsync: 'off' }`. */
async function startPostgres({ cpus, settings = {} } = {}) {
  const initdb = locate('initdb');
  const user = unprivilegedUser();
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tillgate-postgres-'));
  if (user.uid) fs.chownSync(folder, user.uid, user.gid);
  const data = path.join(folder, 'data');
  await promisify(execFile)(
    initdb,
    ['-D', data, '-U', 'postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'],
    { ...user, cwd: folder },
  );

  const port = await freePort();
  const flags = Object.entries({
    port,
    listen_addresses: '127.0.0.1',
    unix_socket_directories: '',
    max_connections: 300,
    ...settings,
  }).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
  return new Server({
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    port,
    folder,
    cpus,
    user,
    command: [locate('postgres'), '-D', data, ...flags],
    readyLine: /ready to accept/,
    // An immediate shutdown: a crash for the data, but one that leaves no backend behind.
    killSignal: 'SIGQUIT',
  }).start();
}

/** `args` are redis-server's own, such as `['--maxmemory', '2mb']`. */
async function startRedis({ cpus, args = [], port } = {}) {
  const program = locate('redis-server');
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tillgate-redis-'));
  port ??= await freePort();
  return new Server({
    url: `redis://127.0.0.1:${port}`,
    port,
    folder,
    cpus,
    command: [program, '--port', port, '--bind', '127.0.0.1', '--save', '', ...args],
    readyLine: /Ready to accept/,
    killSignal: 'SIGKILL',
  }).start();
}

module.exports = { freePort, startPostgres, startRedis };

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
const REDIS_DEFAULTS = ['--save', '', '--repl-diskless-sync-delay', 0];
const POOLER_IGNORES = 'statement_timeout,lock_timeout,idle_in_transaction_session_timeout';
const POOLER_SETS =
  'SET statement_timeout = 10000; SET lock_timeout = 1000; ' +
  'SET idle_in_transaction_session_timeout = 5000; SET jit = off';

const running = new Set();
process.on('exit', () => running.forEach((server) => server.abandon()));

async function freePort() {
  const listener = net.createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await once(listener.close(), 'close');
  return port;
}

/**
 * A temporary folder, and a function that deletes it. Should this process end first, as on Ctrl-C,
 * a small shell outside its process group sees the pipe close and deletes it instead.
 */
function makeFolder(name) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), `tillgate-${name}-`));
  const janitor = spawn('sh', ['-c', 'read _; sleep 1; rm -rf "$0"', folder], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  janitor.unref();
  janitor.stdin.unref();
  function deleteFolder() {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    janitor.kill();
  }
  return { folder, deleteFolder };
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
    this.#launch.deleteFolder();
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

/**
 * `cpus` is a list for taskset; `settings` are PostgreSQL's own, such as `{ fsync: 'off' }`.
 * `keptIn` is a folder whose data outlives the server, and is used again if it exists.
 */
async function startPostgres({ cpus, settings = {}, keptIn } = {}) {
  const initdb = locate('initdb');
  const user = unprivilegedUser();
  const { folder, deleteFolder } = makeFolder('postgres');
  if (user.uid) fs.chownSync(folder, user.uid, user.gid);
  const data = keptIn ?? path.join(folder, 'data');
  if (!fs.existsSync(data)) {
    fs.mkdirSync(data, { recursive: true });
    if (user.uid) fs.chownSync(data, user.uid, user.gid);
    await promisify(execFile)(
      initdb,
      ['-D', data, '-U', 'postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'],
      { ...user, cwd: folder },
    );
  }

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
    deleteFolder,
    cpus,
    user,
    command: [locate('postgres'), '-D', data, ...flags],
    readyLine: /ready to accept/,
    // An immediate shutdown: a crash for the data, but one that leaves no backend behind.
    killSignal: 'SIGQUIT',
  }).start();
}

/** PgBouncer in transaction mode, before the database at `databaseUrl`. */
async function startPgBouncer(
  databaseUrl,
  { poolSize, ignored = POOLER_IGNORES, connectQuery = POOLER_SETS },
) {
  const user = unprivilegedUser();
  const { folder, deleteFolder } = makeFolder('pgbouncer');
  if (user.uid) fs.chownSync(folder, user.uid, user.gid);
  const [port, target] = [await freePort(), new URL(databaseUrl)];
  const configuration = [
    '[databases]',
    `* = host=${target.hostname} port=${target.port} user=${target.username} ` +
      `connect_query='${connectQuery}'`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = any',
    'pool_mode = transaction',
    `default_pool_size = ${poolSize}`,
    `ignore_startup_parameters = ${ignored}`,
  ];
  fs.writeFileSync(path.join(folder, 'pgbouncer.ini'), `${configuration.join('\n')}\n`);
  return new Server({
    url: Object.assign(target, { port }).href,
    port,
    folder,
    deleteFolder,
    user,
    command: [locate('pgbouncer'), path.join(folder, 'pgbouncer.ini')],
    readyLine: /process up/,
    killSignal: 'SIGKILL',
  }).start();
}

/** A TCP proxy. `server` is the rest of its one `server` line, such as `127.0.0.1:7700 send-proxy`. */
async function startHaproxy(server) {
  const { folder, deleteFolder } = makeFolder('haproxy');
  const port = await freePort();
  const configuration = [
    'global',
    'maxconn 100',
    'listen terminals',
    'mode tcp',
    `bind 127.0.0.1:${port}`,
    ...['connect', 'client', 'server'].map((side) => `timeout ${side} 60s`),
    `server node ${server}`,
  ];
  fs.writeFileSync(path.join(folder, 'haproxy.cfg'), `${configuration.join('\n')}\n`);
  const haproxy = await new Server({
    port,
    folder,
    deleteFolder,
    command: [locate('haproxy'), '-d', '-f', path.join(folder, 'haproxy.cfg')],
    readyLine: /as the polling mechanism/,
    killSignal: 'SIGKILL',
  }).start();
  // It prints that line before it binds, and nothing after.
  await untilListening(port);
  return haproxy;
}

async function untilListening(port) {
  for (const deadline = Date.now() + START_TIMEOUT_MS; ; await sleep(10)) {
    const socket = net.connect(port, '127.0.0.1');
    try {
      await once(socket, 'connect');
      return void socket.destroy();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** `args` are redis-server's own, such as `['--maxmemory', '2mb']`. */
async function startRedis({ cpus, args = [], port } = {}) {
  const program = locate('redis-server');
  const { folder, deleteFolder } = makeFolder('redis');
  port ??= await freePort();
  return new Server({
    url: `redis://127.0.0.1:${port}`,
    port,
    folder,
    deleteFolder,
    cpus,
    command: [program, '--port', port, '--bind', '127.0.0.1', ...REDIS_DEFAULTS, ...args],
    readyLine: /Ready to accept/,
    killSignal: 'SIGKILL',
  }).start();
}

/** It may not have caught up with `master` yet. */
function startReplica(master, { args = [], ...options } = {}) {
  return startRedis({ ...options, args: ['--replicaof', '127.0.0.1', master.port, ...args] });
}

/**
 * One Sentinel that fails `master` over by itself; `env` tells a node of it. It knows at once only
 * the replicas that are already connected. `lines` are added to its configuration.
 */
async function startSentinel(master, { downAfterMs = 1000, lines = [], port } = {}) {
  const program = locate('redis-server');
  const { folder, deleteFolder } = makeFolder('sentinel');
  port ??= await freePort();
  const name = 'tillgate';
  const configuration = [
    `port ${port}`,
    'bind 127.0.0.1',
    `sentinel monitor ${name} 127.0.0.1 ${master.port} 1`,
    `sentinel down-after-milliseconds ${name} ${downAfterMs}`,
    `sentinel failover-timeout ${name} ${3 * downAfterMs}`,
    ...lines,
  ];
  fs.writeFileSync(path.join(folder, 'sentinel.conf'), `${configuration.join('\n')}\n`);
  const sentinel = new Server({
    url: `redis://127.0.0.1:${port}`,
    port,
    folder,
    deleteFolder,
    command: [program, path.join(folder, 'sentinel.conf'), '--sentinel'],
    readyLine: /\+monitor master/,
    killSignal: 'SIGKILL',
  });
  sentinel.env = { REDIS_SENTINELS: `127.0.0.1:${port}`, REDIS_MASTER_NAME: name };
  return sentinel.start();
}

/** Scrapes nodes' admin ports and evaluates `rulesFile`, both twice a second. */
async function startPrometheus(adminPorts, rulesFile) {
  const program = locate('prometheus');
  const { folder, deleteFolder } = makeFolder('prometheus');
  const port = await freePort();
  const targets = adminPorts.map((adminPort) => `127.0.0.1:${adminPort}`);
  const configuration = {
    global: { scrape_interval: '500ms', evaluation_interval: '500ms' },
    rule_files: [rulesFile],
    scrape_configs: [{ job_name: 'tillgate', static_configs: [{ targets }] }],
  };
  fs.writeFileSync(path.join(folder, 'prometheus.yml'), JSON.stringify(configuration));
  return new Server({
    url: `http://127.0.0.1:${port}`,
    port,
    folder,
    deleteFolder,
    command: [
      program,
      '--config.file=prometheus.yml',
      '--storage.tsdb.path=data',
      `--web.listen-address=127.0.0.1:${port}`,
    ],
    readyLine: /ready to receive web requests/,
    killSignal: 'SIGKILL',
  }).start();
}

module.exports = {
  startPrometheus,
  freePort,
  startHaproxy,
  startPgBouncer,
  startPostgres,
  startRedis,
  startReplica,
  startSentinel,
};

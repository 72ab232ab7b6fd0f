// The gateway's nodes, as processes that can be killed and started again.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { Codec } = require('../../dist/frames/codec');
const { loadProfile } = require('../../dist/frames/load-profile');
const { HttpLink } = require('../../dist/load/http-link');
const { TcpLink } = require('../../dist/load/tcp-link');
const { waitFor } = require('../support/wait-for');

const WRONG_CLOCK = path.join(__dirname, '..', 'faults', 'wrong-clock.js');
const MAX_HTTP_CONNECTIONS = 64;
const codec = new Codec(loadProfile('standard'));

class GatewayNode {
  #settings;
  #child;
  #exited;
  #starts = 0;
  /** Empty while the node is down. */
  links = [];

  /** `onChange` is called whenever `links` has changed. */
  constructor(name, settings) {
    this.name = name;
    this.#settings = settings;
  }

  get http() {
    return this.links[0];
  }

  async start({ clockErrorMs } = {}) {
    const { main, env, folder, onChange } = this.#settings;
    const preload = clockErrorMs ? ['--require', WRONG_CLOCK] : [];
    const logFile = path.join(folder, `${this.name}.${++this.#starts}.log`);
    const log = fs.openSync(logFile, 'w');
    const child = spawn(process.execPath, [...preload, main, 'serve'], {
      env: { ...env, CLOCK_ERROR_MS: clockErrorMs },
      stdio: ['ignore', log, log],
    });
    fs.closeSync(log);
    const abandon = () => child.kill('SIGKILL');
    process.on('exit', abandon);
    this.#child = child;
    this.#exited = once(child, 'close').then(([status]) => {
      process.off('exit', abandon);
      for (const link of this.links.splice(0)) link.close();
      onChange();
      return status;
    });

    const listening = () => /^.*"Listening".*\n/m.exec(fs.readFileSync(logFile, 'utf8'))?.[0];
    await waitFor(() => child.exitCode !== null || Boolean(listening()), { timeoutMs: 60_000 });
    if (!listening()) throw new Error(`${this.name} did not start: see ${logFile}`);
    const { httpPort, tcpPort, adminPort } = JSON.parse(listening());

    this.adminUrl = `http://127.0.0.1:${adminPort}`;
    const http = new HttpLink(new URL(`http://127.0.0.1:${httpPort}`), MAX_HTTP_CONNECTIONS);
    const tcp = new TcpLink(codec, { host: '127.0.0.1', port: tcpPort });
    this.links = [
      Object.assign(http, { node: this.name, protocol: 'http' }),
      Object.assign(tcp, { node: this.name, protocol: 'tcp' }),
    ];
    onChange();
  }

  /** Resolves to the exit status. */
  stop(signal) {
    this.#child?.kill(signal);
    return this.#exited;
  }

  async isReady() {
    const response = await fetch(`${this.adminUrl}/readyz`);
    await response.arrayBuffer();
    return response.ok;
  }

  /** What the node says of itself. */
  async figures() {
    const lines = (await (await fetch(`${this.adminUrl}/metrics`)).text()).split('\n');
    const sumOf = (series) =>
      lines
        .filter((line) => series.test(line))
        .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
    return {
      node: this.name,
      usesCache:
        sumOf(/^tillgate_cache_breaker_open/) === 0 && sumOf(/^tillgate_cache_lag_seconds/) < 0.9,
      failures: sumOf(/^tillgate_(cache|ledger)_failures_total/),
      hits: sumOf(/^tillgate_polls_total.*"cache"/),
      misses: sumOf(/^tillgate_polls_total.*"ledger"/),
      statements: sumOf(/^tillgate_ledger_statements_total/),
      staleAnswers: sumOf(/^tillgate_stale_answers_total/),
    };
  }
}

module.exports = { GatewayNode };

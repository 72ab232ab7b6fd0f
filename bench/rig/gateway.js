// The built gateway, started as an operator would and reached only through its public interfaces.
const { execFile } = require('node:child_process');
const { randomBytes } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');
const { environmentWith, startServer } = require('./server-process');

const COMMAND = path.join(__dirname, '../../dist/cli/main.js');
const MAX_ATTEMPTS = 10;

const adminKey = randomBytes(24).toString('hex');
const agent = new http.Agent({ keepAlive: true });

/** Resolves with the body of a success. "Try again" is obeyed; any other failure is thrown. */
async function call(port, target, { key, body, headers, method } = {}) {
  method ??= body === undefined ? 'GET' : 'POST';
  for (let attempt = 1; ; attempt++) {
    const request = http.request({ agent, host: '127.0.0.1', port, method, path: target, headers });
    if (key) request.setHeader('Authorization', `Bearer ${key}`);
    if (body) request.setHeader('Content-Type', 'application/json');
    const [response] = await once(request.end(body && JSON.stringify(body)), 'response');
    const answer = await text(response);
    if (response.statusCode < 300) return answer;
    if (response.statusCode !== 503 || attempt === MAX_ATTEMPTS) {
      throw new Error(`${method} ${target} got ${response.statusCode}: ${answer}`);
    }
    await sleep(1000 * (response.headers['retry-after'] ?? 1));
  }
}

const runCommand = (args, variables) =>
  promisify(execFile)(process.execPath, [COMMAND, ...args], { env: environmentWith(variables) });

/** The limiter counts every poll, but refuses none; no payment expires during a run. */
const FLOOD_SETTINGS = { TILLGATE_RATE_LIMIT: '1000000', TILLGATE_PAYMENT_TTL_SECONDS: '3600' };

async function startGateway({ core, postgres, redis, settings, sandbox, nodeArguments = [] }) {
  if (!fs.existsSync(COMMAND)) throw new Error('the gateway is not built; run `npm run build`');
  const variables = {
    DATABASE_URL: postgres.url,
    ...(redis && { REDIS_URL: redis.url }),
    TILLGATE_ADMIN_KEY: adminKey,
    TILLGATE_HTTP_PORT: '0',
    TILLGATE_TCP_PORT: '0',
    TILLGATE_ADMIN_PORT: '0',
    ...settings,
  };
  await runCommand(['migrate'], variables);
  const startedAtMs = performance.now();
  const server = await startServer({
    name: 'gateway',
    core,
    variables,
    nodeArguments: [...nodeArguments, COMMAND, sandbox ? 'sandbox' : 'serve'],
  });

  return {
    ...server,
    startedAtMs,
    readyMs: performance.now() - startedAtMs,
    pos: (target, options) => call(server.ports.http, target, options),

    async admin(target, body, method) {
      const options = { key: adminKey, body, method };
      return JSON.parse(await call(server.ports.admin, `/admin/v1${target}`, options));
    },

    /** The sum of a metric's series. */
    async total(name) {
      const metrics = await call(server.ports.admin, '/metrics');
      const samples = metrics.matchAll(new RegExp(`^tillgate_${name}(?:\\{.*\\})? (\\S+)$`, 'gm'));
      return [...samples].reduce((sum, [, value]) => sum + Number(value), 0);
    },

    /** Polls answered so far, by where the answer came from. */
    async pollCounts() {
      const metrics = await call(server.ports.admin, '/metrics');
      const counts = { cache: 0, ledger: 0 };
      const samples = /^tillgate_polls_total\{.*source="(cache|ledger)".*\} (\S+)$/gm;
      for (const [, source, count] of metrics.matchAll(samples)) counts[source] += Number(count);
      return counts;
    },
  };
}

module.exports = { FLOOD_SETTINGS, adminKey, runCommand, startGateway };

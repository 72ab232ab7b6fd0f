// Polls at a fixed rate over HTTP, with thresholds. docs/load-testing.md has the settings.
//   k6 run -e SCENARIO=hit -e RATE=1000 k6/polls.js
/* global __ENV */
import { check, sleep } from 'k6';
import execution from 'k6/execution';
import http from 'k6/http';
import { Gauge } from 'k6/metrics';

const { SCENARIO = 'hit', RATE = 100, SECONDS = 20, MAX_P95 = 100, ALLOW_LIVE } = __ENV;
const { URL = 'http://127.0.0.1:8080', ADMIN = 'http://127.0.0.1:8081' } = __ENV;
/** Each terminal then polls at half of the default rate limit, or slower. */
const TERMINALS = Math.max(100, Math.ceil(RATE / 25));

// A run proves nothing unless its polls went where the scenario means them to.
const SOURCES = {
  hit: { cache_share: ['value>=0.95'] },
  miss: { cache_share: ['value<=0.05'] },
  outage: { cache_share: ['value<=0.9'], redis_failures: ['value>0'] },
};
if (!SOURCES[SCENARIO]) throw new Error('SCENARIO must be hit, miss or outage.');
const cacheShare = new Gauge('cache_share');
const redisFailures = new Gauge('redis_failures');

export const options = {
  setupTimeout: '70m',
  summaryTrendStats: ['med', 'p(95)', 'p(99)', 'max'],
  scenarios: {
    polls: {
      executor: 'constant-arrival-rate',
      rate: Number(RATE),
      duration: `${SECONDS}s`,
      preAllocatedVUs: Math.max(50, Math.ceil(RATE / 4)),
    },
  },
  thresholds: {
    checks: ['rate==1'],
    dropped_iterations: ['count==0'],
    'http_req_duration{name:poll}': [`p(95)<=${MAX_P95}`],
    ...SOURCES[SCENARIO],
  },
};

function call(method, url, key, body) {
  const params = { headers: { Authorization: `Bearer ${key}` }, redirects: 0 };
  const { status, error, body: text } = http.request(method, url, JSON.stringify(body), params);
  if (status < 200 || status > 299) execution.test.abort(`${url}: ${text || error}`);
  return JSON.parse(text);
}

const admin = (method, path, body) =>
  call(method, `${ADMIN}/admin/v1${path}`, __ENV.TILLGATE_ADMIN_KEY?.split(',')[0].trim(), body);

function counters() {
  const lines = http.get(`${ADMIN}/metrics`).body.split('\n');
  const sumOf = (series) =>
    lines.filter((line) => series.test(line)).reduce((sum, line) => sum + +line.split(' ')[1], 0);
  return {
    polls: sumOf(/^tillgate_polls_total/),
    hits: sumOf(/^tillgate_polls_total.*"cache"/),
    failures: sumOf(/^tillgate_cache_failures_total/),
  };
}

export function setup() {
  if (admin('GET', '/status').mode !== 'sandbox' && ALLOW_LIVE !== 'yes') {
    execution.test.abort(`${ADMIN} is not a sandbox. To go on, add -e ALLOW_LIVE=yes.`);
  }
  const merchantId = `load-${Math.random().toString(36).slice(2, 8)}`;
  admin('POST', '/merchants', { merchantId, name: 'Load test', channels: [] });
  const tills = Array.from({ length: TERMINALS }, (_, index) => {
    const posId = merchantId + index;
    const { key } = admin('POST', `/merchants/${merchantId}/terminals`, { posId });
    const url = `${URL}/v1/pos/${posId}/payments`;
    const payment = call('POST', url, key, { orderNo: 'load', amount: 12000 });
    const ttlMs = Date.parse(payment.expiresAt) - Date.parse(payment.createdAt);
    return { url: `${url}/${payment.transactionNo}`, key, ttlSeconds: ttlMs / 1000 };
  });

  // A payment's key lapses 5 s after its deadline, and from then on each poll is a miss.
  const [{ ttlSeconds }] = tills;
  if (SCENARIO === 'miss') sleep(ttlSeconds + 5.5);
  else if (SECONDS > ttlSeconds) execution.test.abort(`SECONDS must be at most ${ttlSeconds}.`);
  if (SCENARIO === 'outage') console.log('Stop or pause Redis now.');
  return { merchantId, tills, before: counters() };
}

export default function poll({ tills }) {
  const { url, key } = tills[execution.scenario.iterationInTest % tills.length];
  const params = { headers: { Authorization: `Bearer ${key}` }, tags: { name: 'poll' } };
  check(http.get(url, params), { 'shows the payment': ({ status }) => status === 200 });
}

export function teardown({ merchantId, before }) {
  const after = counters();
  cacheShare.add((after.hits - before.hits) / Math.max(1, after.polls - before.polls));
  redisFailures.add(after.failures - before.failures);
  admin('PATCH', `/merchants/${merchantId}`, { disabled: true });
}

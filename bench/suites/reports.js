// Reports through the gateway: cached against uncached pages, and an export beside approvals.
const { once } = require('node:events');
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { Command } = require('commander');
const { Client } = require('pg');
const { startRedis } = require('../../scripts/servers');
const { median, milliseconds, percentile, table, times, whole } = require('../rig/figures');
const { FLOOD_SETTINGS, startGateway } = require('../rig/gateway');
const { FIRST_DAY, LARGEST, LAST_DAY } = require('../rig/history');
const { HISTORY_FOLDER, startHistory } = require('../rig/kept-history');
const { underLoad } = require('../rig/load');
const { claimCores, describeMachine, residentMegabytes } = require('../rig/machine');
const { count, someOf } = require('../rig/options');
const protocols = require('../rig/protocols');
const { CHANNEL_ID, openLine, openShop } = require('../rig/shop');

const BASE = `/v1/merchants/${LARGEST.merchantId}`;
const CONNECTIONS = 32;
const PAUSE_BETWEEN_SALES_MS = 5;
const EXPORTS = { csv: 'csv?', 'csv-by-amount': 'csv?sort=amount&', xlsx: 'xlsx?' };

/** The third page is the last that is cached, and the fourth the first that is not. */
async function pageRates(gateway, key, seconds) {
  const rates = [];
  let cursor = '';
  for (let page = 1; page <= 4; page++) {
    const target = `${BASE}/payments?to=${LAST_DAY}&cursor=${cursor}`;
    const json = await gateway.pos(target, { key });
    cursor = JSON.parse(json).nextCursor;
    if (page < 3) continue;
    const head = `GET ${target} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer ${key}`;
    const polls = [{ request: Buffer.from(`${head}\r\n\r\n`), expected: Buffer.from(json) }];
    const plans = Array(CONNECTIONS).fill({ signOns: [], polls });
    const load = { protocol: protocols.http, port: gateway.ports.http, plans };
    const rate = await underLoad(load, async (tally) => {
      await sleep(1500);
      const before = tally.right;
      await sleep(1000 * seconds);
      return (tally.right - before) / seconds;
    });
    rates.push(rate);
  }
  return rates;
}

/** One till sells until `work` ends. Resolves with its result and the approvals' times. */
async function sellDuring(gateway, shop, work) {
  const line = await openLine(gateway);
  const approvalsMs = [];
  let working = true;
  const result = work.finally(() => (working = false));
  while (working) {
    const payment = await shop.create(line, shop.terminals[0]);
    const startedAtMs = performance.now();
    await shop.approve(line, payment);
    approvalsMs.push(performance.now() - startedAtMs);
    await sleep(PAUSE_BETWEEN_SALES_MS);
  }
  line.close();
  return { result: await result, approvalsMs };
}

async function download(gateway, key, file, maxSeconds = Infinity) {
  const startedAtMs = performance.now();
  const path = `${BASE}/payments.${file}from=${FIRST_DAY}&to=${LAST_DAY}`;
  const headers = { Authorization: `Bearer ${key}` };
  const request = http.get({ host: '127.0.0.1', port: gateway.ports.http, path, headers });
  const [response] = await once(request, 'response');
  if (response.statusCode !== 200) throw new Error(`${path} got ${response.statusCode}`);
  let bytes = 0;
  let peakMegabytes = 0;
  const meter = setInterval(() => {
    peakMegabytes = Math.max(peakMegabytes, residentMegabytes(gateway.child.pid));
  }, 100);
  const elapsedSeconds = () => (performance.now() - startedAtMs) / 1000;
  for await (const chunk of response) {
    bytes += chunk.length;
    if (elapsedSeconds() > maxSeconds) break;
  }
  clearInterval(meter);
  return { seconds: elapsedSeconds(), bytes, peakMegabytes, isWhole: response.complete };
}

/** Removes what an earlier run added to the kept data, and counts the rows of an export. */
async function prepare(postgres) {
  const client = new Client(postgres.url);
  await client.connect();
  await client.query(`
    SET session_replication_role = replica;
    DELETE FROM order_numbers; DELETE FROM channels WHERE channel_id = '${CHANNEL_ID}';
    DELETE FROM terminals WHERE merchant_id = 'shop'; DELETE FROM merchants WHERE merchant_id = 'shop'`);
  // Reads the whole table, so that the exports find it in the kernel's cache.
  const { rows } = await client.query(
    'SELECT count(description) FILTER (WHERE merchant_id = $1) FROM payments',
    [LARGEST.merchantId],
  );
  await client.end();
  return Number(rows[0].count);
}

async function run({ size, data, seconds, pages, exports, cutAfter }) {
  const cores = claimCores();
  const postgres = await startHistory(data, size, cores.load);
  const redis = await startRedis({ cpus: `${cores.load}` });
  const rowCount = await prepare(postgres);
  const settings = FLOOD_SETTINGS;
  const gateway = await startGateway({ core: cores.server, postgres, redis, settings });
  const rotation = `/merchants/${LARGEST.merchantId}/rotate`;
  const { key } = await gateway.admin(rotation, { overlapSeconds: 0 });
  const shop = await openShop(gateway, 1);

  console.log(`\n${describeMachine()}\n${whole(size)} payments.\n`);
  if (pages) {
    const [cached, uncached] = await pageRates(gateway, key, seconds);
    console.log(`Pages a second: ${whole(cached)} cached, ${whole(uncached)} uncached`);
    console.log(`(${times(cached / uncached)}).\n`);
  }
  const { seconds: csvSeconds } = await download(gateway, key, EXPORTS.csv);
  console.log(`${whole(rowCount)} rows as CSV: ${csvSeconds.toFixed(1)} s. Beside a till:\n`);

  await sellDuring(gateway, shop, sleep(1000 * seconds));
  const alone = await sellDuring(gateway, shop, sleep(1000 * seconds));
  const rowOf = (name, { approvalsMs, result }) => ({
    Export: name,
    Seconds: result ? `${result.seconds.toFixed(1)}${result.isWhole ? '' : ', cut'}` : '',
    MB: result ? whole(result.bytes / 1e6) : '',
    "Node's peak MiB": whole(result?.peakMegabytes ?? residentMegabytes(gateway.child.pid)),
    "Approvals' median": milliseconds(median(approvalsMs)),
    p95: milliseconds(percentile(approvalsMs, 0.95)),
    'p95 against none': times(percentile(approvalsMs, 0.95) / percentile(alone.approvalsMs, 0.95)),
  });
  const rows = [rowOf('none', alone)];
  for (const name of exports) {
    const exporting = download(gateway, key, EXPORTS[name], cutAfter);
    rows.push(rowOf(name, await sellDuring(gateway, shop, exporting)));
  }
  console.log(table(rows));
  await gateway.stop();
  await Promise.all([postgres.stop(), redis.stop()]);
}

module.exports = new Command('reports')
  .description('cached against uncached pages, and exports beside approvals')
  .option('--size <count>', 'payments, of which a tenth are exported', count, 1e7)
  .option('--data <folder>', 'where the payments are kept between runs', HISTORY_FOLDER)
  .option('--seconds <count>', 'length of a measurement', count, 3)
  .option('--exports <names>', 'which to time', someOf(Object.keys(EXPORTS)), Object.keys(EXPORTS))
  .option('--cut-after <seconds>', 'end each export beside the till after this long', count)
  .option('--no-pages', 'measure only the exports')
  .action(run);

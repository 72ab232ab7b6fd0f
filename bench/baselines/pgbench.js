// A whole payment's statements, taken from the built gateway and run by pgbench with no gateway.
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
const { locate } = require('../../scripts/programs');
const { AMOUNT, CHANNEL_ID } = require('../rig/shop');

/** pgbench's variables are 64-bit numbers, which are one digit short of a transaction number. */
const PER_PAYMENT = {
  transactionNo: "('3' || :number)",
  orderNo: "('B-' || :number)",
  posId: "('POS-' || :client_id)",
};

/** As the gateway's own connections have them. */
const PLANNER_SETTINGS = '-c enable_seqscan=off -c jit=off';

async function recordPayment(merchantId) {
  const { insertChannelEvent, readReports } = require('../../dist/ledger/channel-events');
  const { lockPayment } = require('../../dist/ledger/payment-reads');
  const { applyTransition, insertPayment } = require('../../dist/ledger/payment-writes');
  const { TRANSITIONS } = require('../../dist/model/states');

  const statements = [];
  const session = { query: async (sql, values = {}) => (statements.push({ sql, values }), []) };
  async function change(work) {
    await session.query('BEGIN ISOLATION LEVEL READ COMMITTED');
    await lockPayment(session, '');
    await work();
    await session.query('COMMIT');
  }

  const [amount, approvalNo] = [AMOUNT, '30018842'];
  await insertPayment(session, { merchantId, amount, description: null, ttlSeconds: 120 });
  await change(async () => {
    await readReports(session, '');
    const approval = { channel: CHANNEL_ID, approvalNo };
    await applyTransition(session, '', TRANSITIONS.approve, { approval });
    const event = { channelId: CHANNEL_ID, type: 'approved', approvalNo, refundNo: null, amount };
    await insertChannelEvent(session, { ...event, outcome: 'applied' });
  });
  await change(() => applyTransition(session, '', TRANSITIONS.confirm, {}));
  return statements;
}

/** Resolves with a function that measures payments a second in one of pgbench's query modes. */
async function preparePgbench({ url, core, merchantId, clients, folder }) {
  const definitions = [];
  const lines = (await recordPayment(merchantId)).map(({ sql, values }, index) =>
    sql.replace(/(?<!:):(\w+)/g, (_, name) => {
      if (name in PER_PAYMENT) return PER_PAYMENT[name];
      // pgbench would take the minutes and seconds of a time format for variables.
      if (!(name in values)) return `:' || '${name}`;
      const value = values[name];
      if (value === null) return 'NULL';
      definitions.push(`--define=${name}${index}=${Array.isArray(value) ? `{${value}}` : value}`);
      return `:${name}${index}`;
    }),
  );
  const file = path.join(folder, 'payment.sql');
  fs.writeFileSync(file, `\\set number random(${10n ** 18n}, ${9n * 10n ** 18n})\n`);
  fs.appendFileSync(file, `${lines.join(';\n')};\n`);
  const pgbench = path.join(path.dirname(fs.realpathSync(locate('postgres'))), 'pgbench');

  return async (mode, seconds) => {
    const command = [
      ...['--cpu-list', `${core}`, pgbench, '--no-vacuum', `--file=${file}`, ...definitions],
      ...[`--protocol=${mode}`, `--client=${clients}`, `--time=${seconds}`, url],
    ];
    const env = { ...process.env, PGOPTIONS: PLANNER_SETTINGS };
    const { stdout } = await promisify(execFile)('taskset', command, { env });
    return Number(/^tps = ([\d.]+)/m.exec(stdout)[1]);
  };
}

module.exports = { preparePgbench };

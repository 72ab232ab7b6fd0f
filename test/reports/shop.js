// A merchant whose reports a test reads, with payments made through the API or typed as SQL.
const { HttpTill } = require('../support');

let lastNumber = 0;

class Shop {
  static async open(cluster, merchantFields = {}) {
    const [bank, card] = await Promise.all([cluster.addChannel(), cluster.addChannel()]);
    const channels = [bank.channelId, card.channelId];
    const merchant = await cluster.addMerchant({ channels, ...merchantFields });
    const terminals = [await cluster.addTerminal(merchant), await cluster.addTerminal(merchant)];
    const tills = terminals.map((terminal) => new HttpTill(cluster.node, terminal));
    return Object.assign(new Shop(), { cluster, ...merchant, bank, card, tills });
  }

  /** A supertest request under /v1/merchants/{merchantId}. */
  request(path, query = {}, { node = this.cluster.node, key = this.key } = {}) {
    const request = node.http.get(`/v1/merchants/${this.merchantId}/${path}`);
    return request.query(query).auth(key, { type: 'bearer' });
  }

  async get(path, query, options) {
    const { status, body } = await this.request(path, query, options);
    if (status !== 200) throw new Error(`${path} answered ${status}: ${JSON.stringify(body)}`);
    return body;
  }

  /** The items of every page. */
  all(path, query, betweenPages) {
    return allPages((cursor) => this.get(path, { ...query, cursor }), betweenPages);
  }

  async sell(amount, { till = this.tills[0], wallet = this.bank, ...approval } = {}) {
    const payment = await till.newPayment({ amount });
    await wallet.approve(payment, approval).expect(200);
    return payment;
  }

  async refund(payment, refundNo, amount, result = 'refunded') {
    expect((await this.tills[0].refund(payment, { refundNo, amount })).status).toBe(202);
    if (result) await this.bank.report(result, payment, { refundNo }).expect(200);
  }

  /** Past payments, which the API cannot make. Resolves to them, with the defaults filled in. */
  async insert(payments) {
    const rows = payments.map((payment) => ({
      transactionNo: String((++lastNumber * 7919) % 1_000_003).padStart(20, '0'),
      posId: this.tills[0].posId,
      orderNo: `O-${lastNumber}`,
      status: 'APPROVED',
      amount: 1000,
      ...payment,
    }));
    await this.cluster.sql(
      `INSERT INTO payments (transaction_no, merchant_id, pos_id, order_no, status, stage, amount,
                             currency, description, channels, channel, approval_no, created_at,
                             expires_at)
       SELECT "transactionNo", merchant_id, "posId", "orderNo", status,
              CASE status WHEN 'APPROVED' THEN status ELSE 'CLOSED' END, amount, currency,
              description, '{}', channel, "approvalNo", "createdAt", "createdAt"
       FROM merchants, json_to_recordset($2) AS given (
         "transactionNo" text, "posId" text, "orderNo" text, status text, amount bigint,
         description text, channel text, "approvalNo" text, "createdAt" timestamptz)
       WHERE merchant_id = $1`,
      [this.merchantId, JSON.stringify(rows)],
    );
    return rows;
  }
}

async function allPages(getPage, betweenPages) {
  const items = [];
  let cursor;
  do {
    const page = await getPage(cursor);
    items.push(...page.items);
    cursor = page.nextCursor;
    await betweenPages?.();
  } while (cursor);
  return items;
}

const numbersOf = (payments) => payments.map((payment) => payment.transactionNo);

/** A zone in which it is about noon, so that no test of "today" meets midnight. */
function zoneAtNoon() {
  const hoursBehindUtc = new Date().getUTCHours() - 12;
  return `Etc/GMT${hoursBehindUtc < 0 ? '' : '+'}${hoursBehindUtc}`;
}

/** The contract's two orders. Ties may fall either way, and ours fall by number. */
function sorted(payments, sort) {
  const valueOf = ({ amount, createdAt }) => (sort === 'amount' ? amount : Date.parse(createdAt));
  return payments.toSorted(
    (a, b) => valueOf(b) - valueOf(a) || b.transactionNo.localeCompare(a.transactionNo),
  );
}

module.exports = { Shop, allPages, numbersOf, sorted, zoneAtNoon };

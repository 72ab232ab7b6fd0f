// Every capture reader, and all that `inspect` and `replay` do with a file before they send.
const { gzipSync } = require('node:zlib');
const { Capture } = require('../../../dist/capture/capture');
const { isLoss } = require('../../../dist/capture/events');
const { CaptureError } = require('../../../dist/capture/flows');
const { jsonLineOf, Timeline } = require('../../../dist/capture/timeline');
const { Codec } = require('../../../dist/frames/codec');
const { exampleNames, loadProfile } = require('../../../dist/frames/load-profile');
const { findPayments, inCausalOrder } = require('../../../dist/replay/payments');
const { planSteps } = require('../../../dist/replay/plan');
const { readScript } = require('../../../dist/replay/script');
const { findTerminals } = require('../../../dist/replay/terminals');
const { STORIES } = require('../../replay/stories');
const { pcap, pcapng, TcpTalk } = require('../../capture/support/packets');
const { COFFEE, sale, terminal } = require('../../capture/support/standard');
const { FOLLOW_EXPORTS, recording } = require('../../capture/support/texts');

const codecs = exampleNames().map((name) => new Codec(loadProfile(name)));
const standard = codecs.find(({ profile }) => profile.name === 'standard');
const IPV6 = [
  { address: '2001:db8::10', port: 40000 },
  { address: '2001:db8::1', port: 7700 },
];

function seeds() {
  const ask = terminal();
  const refund = { ...COFFEE, refundNo: 'R-1', refund: 500 };
  const turns = [...ask('SO'), ...sale(ask), ...ask('RF', refund, 'PENDING')];
  const proxied = [[0, 'PROXY TCP4 198.51.100.7 192.0.2.1 5000 7700\r\n'], ...turns];
  const whole = new TcpTalk().open().say(turns).close().segments;
  const split = new TcpTalk({ ends: IPV6, seqs: [2 ** 32 - 99, 7] }).open().say(proxied, [9, 70]);
  const interfaces = [{ link: 'cooked2', resolution: 9 }, { link: 'raw', resolution: 0x94 }, {}];
  return [
    pcap(whole),
    pcap(whole.slice(4), { link: 'vlan', bigEndian: true, nanoseconds: true, offloaded: true }),
    pcap(whole, { link: 'cooked1', snapLength: 96 }),
    pcap(split.segments.toReversed(), { link: 'loopback' }),
    pcapng(split.segments, { interfaces }),
    Buffer.concat([pcapng(whole, { bigEndian: true }), pcapng(whole)]),
    gzipSync(pcap(whole)),
    Buffer.from(recording([...turns, ...STORIES.refunds(ask), ...STORIES['net cancel'](ask)])),
    ...Object.values(FOLLOW_EXPORTS).map((write) => Buffer.from(write(turns))),
  ];
}

async function run(bytes) {
  const timeline = new Timeline();
  const listener = {
    note() {},
    event(event) {
      if (isLoss(event)) return timeline.loss(event);
      timeline.frame(event);
      if (event.kind !== 'control') JSON.parse(jsonLineOf(event));
    },
  };
  // The input's own length picks the options, so that a saved input fails again in the same way.
  const { length } = bytes;
  const codec = length % 5 === 0 ? codecs[(length / 5) % codecs.length] : standard;
  const options = { codec, port: length % 3 === 0 ? 7700 : undefined };
  async function* chunks() {
    const size = 100 + (length % 4000);
    for (let at = 0; at < length; at += size) yield bytes.subarray(at, at + size);
  }
  try {
    await new Capture(options, listener).read(chunks());
    const { exchanges } = await readScript(chunks(), options);
    const payments = new Set(findPayments(exchanges).values());
    findTerminals(inCausalOrder(exchanges, payments));
    payments.forEach(planSteps);
  } catch (error) {
    if (!(error instanceof CaptureError)) throw error;
  }
}

module.exports = { seeds, run };

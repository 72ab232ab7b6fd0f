const protocols = require('../rig/protocols');
const { startServer } = require('../rig/server-process');

/** Starts one of this folder's servers. The stores must have been filled. */
async function startBaseline(name, { core, postgres, redis, terminals }) {
  const start = (variables) =>
    startServer({ name, core, nodeArguments: [require.resolve(`./${name}`)], variables });
  if (name !== 'constant') return start({ DATABASE_URL: postgres.url, REDIS_URL: redis.url });

  // It gets the same polls as the others, and must answer each with the first terminal's payment.
  const [terminal] = terminals;
  const [json] = terminal.payments;
  const answerOver = (protocol) => protocol.poll(terminal, json, 0).expected;
  const server = await start({ HTTP_ANSWER: json, TCP_ANSWER: `${answerOver(protocols.tcp)}` });

  function adaptPlans(plans, protocol) {
    const expected = answerOver(protocol);
    return plans.map(({ polls }) => ({
      signOns: [],
      polls: polls.map(({ request }) => ({ request, expected })),
    }));
  }
  return { ...server, adaptPlans };
}

module.exports = { startBaseline };

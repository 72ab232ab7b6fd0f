const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { percent, table } = require('./figures');

const FUNCTIONS_SHOWN = 25;

/** A server must be started with these to be profiled. */
const PROFILE_ARGUMENTS = ['--require', require.resolve('./profile-agent')];

async function ask({ child }, method) {
  child.send(method);
  const [result] = await once(child, 'message');
  return result;
}

function costliestFunctions({ nodes }) {
  const hits = new Map();
  for (const { callFrame, hitCount } of nodes) {
    const file = callFrame.url.split('/').slice(-3).join('/');
    const name = `${callFrame.functionName} ${file && `${file}:${callFrame.lineNumber + 1}`}`;
    hits.set(name, (hits.get(name) ?? 0) + hitCount);
  }
  const total = nodes.reduce((sum, node) => sum + node.hitCount, 0);
  const costliest = [...hits].sort((a, b) => b[1] - a[1]).slice(0, FUNCTIONS_SHOWN);
  return table(
    costliest.map(([name, count]) => ({ Function: name, Self: percent(count / total) })),
  );
}

/** Writes a CPU profile of the server during `work`, and resolves with a table that sums it up. */
async function profileDuring(server, file, work) {
  await ask(server, 'Profiler.enable');
  await ask(server, 'Profiler.start');
  await work();
  const { profile } = await ask(server, 'Profiler.stop');
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(profile));
  return costliestFunctions(profile);
}

module.exports = { PROFILE_ARGUMENTS, profileDuring };

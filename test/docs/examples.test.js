// The manual's examples, run as they are printed, against a sandbox.
const { execFile } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { promisify } = require('node:util');
const { ROOT, createDatabase, onCleanUp, startTillgate, temporaryFolder } = require('../support');

let folder, node;
beforeAll(async () => {
  folder = temporaryFolder();
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(folder, 'node_modules'));
  node = await startTillgate('sandbox', {
    DATABASE_URL: await createDatabase(),
    TILLGATE_DATA_DIR: path.join(folder, '.tillgate'),
  });
});

function blocksOf(page, language) {
  const markdown = fs.readFileSync(path.join(ROOT, page), 'utf8');
  const blocks = markdown.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, 'gms'));
  return [...blocks].map(([, code]) => code);
}

/** Only the default ports are changed. Resolves to the lines printed. */
async function run(command, code, httpPort = node.httpPort) {
  const ports = { 8080: httpPort, 7700: node.tcpPort, 8081: node.adminPort };
  const script = code.replace(/\b(8080|7700|8081)\b/g, (port) => ports[port]);
  const [program, ...args] = command;
  const options = { cwd: folder, env: { PATH: process.env.PATH }, timeout: 50_000 };
  const { stdout } = await promisify(execFile)(program, [...args, script], options);
  return stdout.trimEnd().split('\n');
}

async function expectGuideToHold(page, httpPort) {
  const code = blocksOf(page, 'js').join('\n');
  const promised = [...code.matchAll(/console\.log\(.*\); \/\/ (.*)/g)];
  expect(await run([process.execPath, '--input-type=module', '--eval'], code, httpPort)).toEqual(
    promised.flatMap(([, lines]) => lines.split(', then ')),
  );
}

/** Stands before the POS port. The first try of each POST gets `headers`, or meets `loseReply`. */
async function startSpoiler(spoil) {
  const seen = new Set();
  const spoiled = [];
  const server = http.createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = await text(request);
    async function forward(changedHeaders) {
      const target = { host: '127.0.0.1', port: node.httpPort, path: url, agent: false };
      const sent = http.request({ ...target, method, headers: { ...headers, ...changedHeaders } });
      return (await once(sent.end(body), 'response'))[0];
    }

    const isNew = method === 'POST' && !seen.has(url + body);
    seen.add(url + body);
    const answer = await forward(isNew ? spoil.headers : {});
    if (isNew) spoiled.push(answer.statusCode);
    if (isNew && spoil.loseReply) return [answer, response].forEach((side) => side.destroy());
    answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanUp(() => server.close().closeAllConnections());
  return { port: server.address().port, spoiled };
}

test.concurrent("the README's first example takes a payment over both protocols", async () => {
  const example = blocksOf('README.md', 'sh').find((code) => code.includes('curl'));
  const [polled, frames, confirmed] = await run(['bash', '-e', '-c'], example);
  const { transactionNo, status } = JSON.parse(polled);
  expect(status).toBe('APPROVED');
  expect(frames).toMatch(new RegExp(`^0028SO000001POS-0001 +0000.*0000${transactionNo}APPROVED`));
  expect(JSON.parse(confirmed)).toMatchObject({ transactionNo, stage: 'CONFIRMED' });
});

test.concurrent.each(['docs/pos.md', 'docs/channels.md'])('%s prints what it says', (page) =>
  expectGuideToHold(page),
);

test.concurrent("the POS guide's till ends the same when every first reply is lost", async () => {
  const { port, spoiled } = await startSpoiler({ loseReply: true });
  await expectGuideToHold('docs/pos.md', port);
  expect(spoiled).toEqual(expect.arrayContaining([200, 201, 202]));
});

test.concurrent("the channel guide's wallet loses no event to a 401", async () => {
  const { port, spoiled } = await startSpoiler({ headers: { 'webhook-timestamp': '1' } });
  await expectGuideToHold('docs/channels.md', port);
  expect(spoiled).toContain(401);
});

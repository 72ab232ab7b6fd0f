const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { buffer } = require('node:stream/consumers');
const tls = require('node:tls');
const { newCertificate, onCleanUp, runTillgate, temporaryFolder, waitFor } = require('../support');
const { save } = require('./support/files');
const { read } = require('./support/read');
const { startRecorder } = require('./support/recorder');
const { KEY, terminal } = require('./support/standard');

const HOST = '127.0.0.1';
const ask = terminal();
const [[, signOn], [, signedOn]] = ask('SO');
const [[, echo], [, echoed]] = ask('EC');
const masked = signOn.replace(KEY, '*'.repeat(KEY.length));
const newFile = () => path.join(temporaryFolder(), 'shop.txt');

/** Sends `answer` only when the terminal has finished sending. */
async function startGateway(answer, certificate) {
  const gateway = { received: '' };
  const options = { allowHalfOpen: true, ...certificate };
  const server = (certificate ? tls : net).createServer(options, (socket) => {
    socket.on('data', (bytes) => (gateway.received += bytes.toString('latin1')));
    socket.on('end', () => socket.end(answer, 'latin1')).on('error', () => {});
  });
  await once(server.listen(0, HOST), 'listening');
  onCleanUp(() => server.close());
  return Object.assign(gateway, { port: server.address().port });
}

test('every byte is passed on, and a key split between reads is masked', async () => {
  const garbage = `\xff\0${KEY}`;
  const gateway = await startGateway(signedOn + echoed);
  const file = newFile();
  const recorder = await startRecorder(file, gateway.port);
  const socket = net.connect(recorder.port, HOST);
  socket.write(signOn.slice(0, 35));
  await waitFor(() => gateway.received.length === 35);
  socket.end(signOn.slice(35) + echo + garbage, 'latin1');

  expect((await buffer(socket)).toString('latin1')).toBe(signedOn + echoed);
  expect(gateway.received).toBe(signOn + echo + garbage);
  expect(await recorder.stop()).toBe(0);
  const text = fs.readFileSync(file, 'latin1');
  expect(text).not.toMatch(/tgt_|0123456789|[^\n -~]/);
  expect(text).toMatch(/# 54 bytes of a request left out[^]* close\n$/);
  const { frames, notes } = await read(text);
  expect(frames.map(({ bytes }) => bytes)).toEqual([masked, echo, signedOn, echoed]);
  expect(frames[0].connection.gateway).toEqual({ address: HOST, port: gateway.port });
  expect([frames[0].cuts, frames[1].joined, notes]).toEqual([[35], true, []]);
});

test('after a crash, all that was passed on is in the file', async () => {
  const gateway = await startGateway('');
  const file = newFile();
  const recorder = await startRecorder(file, gateway.port);
  const socket = net.connect(recorder.port, HOST).on('error', () => {});
  socket.write(echo);
  await waitFor(() => gateway.received === echo);
  await recorder.stop('SIGKILL');
  socket.destroy();
  expect((await read(fs.readFileSync(file))).turns).toEqual([[0, echo, 0]]);
});

test('TLS on both sides is recorded in the clear', async () => {
  const { certFile, keyFile } = newCertificate();
  const certificate = { cert: fs.readFileSync(certFile), key: fs.readFileSync(keyFile) };
  const gateway = await startGateway(echoed, certificate);
  const file = newFile();
  const options = ['--ca', certFile, '--listen-cert', certFile, '--listen-key', keyFile];
  const recorder = await startRecorder(file, gateway.port, options);
  const socket = tls.connect({ host: HOST, port: recorder.port, ca: certificate.cert }).end(echo);
  expect(String(await buffer(socket))).toBe(echoed);
  await recorder.stop();
  expect((await read(fs.readFileSync(file))).frames.map(({ bytes }) => bytes)).toEqual([
    echo,
    echoed,
  ]);
});

test('an existing file is not overwritten', async () => {
  const gateway = await startGateway('');
  const file = save('shop.txt', 'precious');
  const result = await runTillgate([
    'record',
    file,
    '--listen',
    '0',
    '--target',
    `${gateway.port}`,
  ]);
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining('--force') });
  expect(fs.readFileSync(file, 'utf8')).toBe('precious');
});

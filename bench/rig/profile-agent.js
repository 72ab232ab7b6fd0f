// Preloaded into the gateway, so that a profile covers the load alone and not the set-up.
const { Session } = require('node:inspector/promises');

let session;

process.on('message', async (method) => {
  // The inspector stays out of the measured rounds, which come first.
  if (!session) {
    session = new Session();
    session.connect();
  }
  process.send(await session.post(method));
});

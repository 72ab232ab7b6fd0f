// Preloaded into the gateway, so that a profile covers the load alone and not the set-up.
const { Session } = require('node:inspector/promises');

const session = new Session();
session.connect();
process.on('message', async (method) => process.send(await session.post(method)));

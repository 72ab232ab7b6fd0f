module.exports = () => globalThis.postgres.stop();

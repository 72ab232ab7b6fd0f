const { cleanUp } = require('./cleanup');

// Jest runs this before a file's own afterAll hooks, so those cannot use a cluster.
afterAll(cleanUp);

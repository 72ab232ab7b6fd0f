module.exports = {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.[jt]s'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
  globalSetup: './test/support/global-setup.js',
  globalTeardown: './test/support/global-teardown.js',
  setupFilesAfterEnv: ['./test/support/after-each-file.js'],
  // The tests mostly wait for other processes, so even two cores have room for four files.
  maxWorkers: 4,
  testSequencer: './test/support/sequencer.js',
  testTimeout: 120_000,
};

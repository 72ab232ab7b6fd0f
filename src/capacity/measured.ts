/** What one 2-core machine measured; docs/performance.md has the hardware and the methods. */
export const MEASURED = {
  /** `npm run bench -- polls` */
  pollsPerCoreSecond: { http: 47_000, tcp: 78_000 },

  // The rest is from `npm run bench -- capacity`, for a payment that is created, scanned, approved
  // and confirmed.
  paymentsPerNodeCoreSecond: 700,
  paymentsPerLedgerCoreSecond: 420,
  ledgerBytesPerPayment: 2600,
  redisBytesPerKey: 593,
  redisEmptyBytes: 1_200_000,
};

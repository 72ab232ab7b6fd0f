import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const MAX_GARBAGE_BYTES = 120 * 2 ** 20;
const PERCENTS = [200, 150, 100, 75, 50];
const LEAST_PERCENT = 25;
const INTERVAL_MS = 250;

/**
 * V8 collects the old heap when it has grown by a share of what is alive. Its own 300% is too much
 * with 100,000 terminals alive, while one small share would stall a small node every few seconds.
 */
export function boundHeapGrowth(): void {
  let present: number | undefined;
  setInterval(() => {
    // This counts garbage too, so the share errs on the small side.
    const usedBytes = getHeapStatistics().used_heap_size;
    const fits = (percent: number) => (usedBytes * percent) / 100 <= MAX_GARBAGE_BYTES;
    const percent = PERCENTS.find(fits) ?? LEAST_PERCENT;
    if (percent !== present) setFlagsFromString(`--heap-growing-percent=${percent}`);
    present = percent;
  }, INTERVAL_MS).unref();
}

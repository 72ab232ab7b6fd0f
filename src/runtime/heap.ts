import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const MAX_GARBAGE_BYTES = 120 * 2 ** 20;
const MIN_PERCENT = 25;
const MAX_PERCENT = 200;
const INTERVAL_MS = 250;

/**
 * V8 collects the old heap when it has grown by a share of what is alive. Its own 300% is too much
 * with 100,000 terminals alive, while one small share would stall a small node every few seconds.
 */
export function boundHeapGrowth(): void {
  setInterval(() => {
    const fitting = Math.floor((100 * MAX_GARBAGE_BYTES) / getHeapStatistics().used_heap_size);
    const percent = Math.min(Math.max(fitting, MIN_PERCENT), MAX_PERCENT);
    setFlagsFromString(`--heap-growing-percent=${percent}`);
  }, INTERVAL_MS).unref();
}

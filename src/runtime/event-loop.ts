import { Histogram } from './histogram';

const SAMPLE_INTERVAL_MS = 50;

/**
 * How late a timer fires. The Prometheus client's own percentiles start afresh at each scrape, so
 * an open console would hide stalls from Prometheus.
 */
export function watchEventLoop(): Histogram {
  const delays = new Histogram();
  let lastMs = performance.now();
  setInterval(() => {
    const nowMs = performance.now();
    delays.observe(Math.max(0, nowMs - lastMs - SAMPLE_INTERVAL_MS));
    lastMs = nowMs;
  }, SAMPLE_INTERVAL_MS).unref();
  return delays;
}

import { SingleBar } from 'cli-progress';

/** Work that ends sooner shows no bar. */
const DELAY_MS = 500;

/** A bar on standard error, if that is a terminal and there is a `total`. */
export function progressBar(label: string, total: number) {
  const format = `${label} [{bar}] {percentage}%, {eta_formatted} left`;
  // By default it turns the terminal's line wrapping off, and a Ctrl-C would leave it so.
  const bar = new SingleBar({ format, clearOnComplete: true, linewrap: true });
  let done = 0;
  const timer = total > 0 ? setTimeout(() => bar.start(total, done), DELAY_MS) : undefined;
  return {
    advance: (steps: number): void => {
      done += steps;
      if (bar.isActive) bar.update(done);
    },
    stop: (): void => {
      clearTimeout(timer);
      bar.stop();
    },
  };
}

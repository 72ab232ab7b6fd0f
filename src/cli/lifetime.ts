import type { Log } from '../runtime/log';

const STOP_DEADLINE_MS = 29_000;

/** Resolves on SIGTERM or Ctrl-C. The process then ends within 30 s, whatever hangs. */
export function stopRequested(log: Log): Promise<void> {
  return new Promise((resolve) => {
    let stopping = false;
    // The handlers stay, since npm passes on a Ctrl-C that the terminal has already sent.
    const stop = (signal: NodeJS.Signals) => {
      if (stopping) return;
      stopping = true;
      log.info('Stopping', { signal });
      setTimeout(() => process.exit(1), STOP_DEADLINE_MS).unref();
      resolve();
    };
    process.on('SIGTERM', stop).on('SIGINT', stop);
  });
}

import { useEffect, useRef, useState } from 'preact/hooks';

/** Runs one piece of work at a time, and keeps what went wrong with the last. */
export function useAction() {
  const running = useRef(false);
  const [error, setError] = useState<string>();

  function run(work: () => Promise<unknown>): void {
    if (running.current) return;
    running.current = true;
    setError(undefined);
    work()
      .catch((failure: Error) => setError(failure.message))
      .finally(() => (running.current = false));
  }
  return { run, error };
}

/**
 * Loads now, and again `everyMs` after each answer or failure. A failure keeps the last value.
 * To load something else, give the component another `key`.
 */
export function useLoaded<Value>(load: () => Promise<Value>, everyMs?: number) {
  const [state, setState] = useState<{ value?: Value; error?: string }>({});
  const [round, setRound] = useState(0);
  const reload = () => setRound((last) => last + 1);

  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    void load()
      .then(
        (value) => wanted && setState({ value }),
        (failure: Error) => wanted && setState(({ value }) => ({ value, error: failure.message })),
      )
      .then(() => {
        if (wanted && everyMs) timer = window.setTimeout(reload, everyMs);
      });
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [round]);
  return { ...state, reload };
}

/** For a control that replaces the one that was just used, so that the keyboard keeps its place. */
export function useFocus<Target extends HTMLElement>() {
  const target = useRef<Target>(null);
  useEffect(() => {
    if (document.activeElement === document.body) target.current?.focus({ preventScroll: true });
  }, []);
  return target;
}

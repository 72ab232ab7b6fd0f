import { useEffect, useRef, useState } from 'preact/hooks';
import { send, textOf } from '../shared/api';
import { useLoaded } from '../shared/hooks';
import { Problem } from '../shared/parts';
import { Chart } from './chart';
import { parseMetrics, type Reading, readingBetween, type Scrape } from './readings';

const INTERVAL_MS = 2000;
const SPAN_MS = 5 * 60_000;
/** The age of the cursor past which the cache's values do not count. */
const MAX_LAG_MS = 900;

const timeOf = (entry: Reading | number) => (typeof entry === 'number' ? entry : entry.atMs);

/** The last five minutes. A bare time stands for a reading that could not be taken. */
export function useReadings() {
  const [history, setHistory] = useState<(Reading | number)[]>([]);
  const previous = useRef<Scrape>();
  const add = (entry: Reading | number) =>
    setHistory((last) => [...last.filter((old) => timeOf(old) > Date.now() - SPAN_MS), entry]);

  const { value: scrape, error } = useLoaded(async (): Promise<Scrape> => {
    const samples = parseMetrics(textOf(await send({ path: '/metrics' })));
    return { atMs: Date.now(), samples };
  }, INTERVAL_MS);

  useEffect(() => {
    const current = error ? undefined : scrape;
    add((previous.current && current && readingBetween(previous.current, current)) ?? Date.now());
    previous.current = current;
  }, [scrape, error]);
  return { history, error };
}

const total = (field: 'inUse' | 'waiting') => (reading: Reading) =>
  reading.pools.reduce((sum, pool) => sum + pool[field], 0);

export function Overview({ history, error }: ReturnType<typeof useReadings>) {
  const last = history.at(-1);
  const latest = typeof last === 'object' ? last : undefined;
  return (
    <>
      <header>
        <h1>This node</h1>
        <p class="muted">
          Only the node at {location.host}, every 2 seconds while this page is open. Other nodes
          count their own.
        </p>
      </header>
      <Problem error={error} />
      {latest && (latest.breakerOpen || (latest.lagMs ?? Infinity) > MAX_LAG_MS) && (
        <p class="notice wait" role="status">
          Redis is not in use: it is failing, behind or not set up. PostgreSQL answers every poll.
        </p>
      )}
      <div class="charts">
        <Chart
          title="Polls a second"
          unit=""
          top={5}
          lines={{ HTTP: (reading) => reading.httpPolls, TCP: (reading) => reading.tcpPolls }}
          history={history}
        />
        <Chart
          title="Hit ratio"
          unit="%"
          top={100}
          lines={{ 'Answered from Redis': (reading) => reading.hitPercent }}
          history={history}
        />
        <Chart
          title="Poll latency"
          unit=" ms"
          top={2}
          lines={{ Median: (reading) => reading.medianMs, p99: (reading) => reading.p99Ms }}
          history={history}
        />
        <Chart
          title="Cache lag"
          unit=" ms"
          top={MAX_LAG_MS}
          lines={{ [`Trusted up to ${MAX_LAG_MS} ms`]: (reading) => reading.lagMs }}
          history={history}
        />
        <Chart
          title="Database connections"
          unit=""
          top={4}
          lines={{ 'In use': total('inUse'), 'Work waiting': total('waiting') }}
          history={history}
        />
        <Pools pools={latest?.pools ?? []} />
      </div>
    </>
  );
}

function Pools({ pools }: Pick<Reading, 'pools'>) {
  return (
    <section class="card pools" aria-label="Pools">
      <h2>Pools</h2>
      {pools.length === 0 && <p class="empty">Waiting for a reading.</p>}
      {pools.map(({ name, inUse, max, waiting }) => (
        <div key={name}>
          <span>{name}</span>
          <progress aria-label={name} value={inUse} max={max} />
          <small>
            {inUse} of {max} {waiting > 0 && <span class="badge bad">{waiting} waiting</span>}
          </small>
        </div>
      ))}
    </section>
  );
}

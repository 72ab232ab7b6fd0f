import { useEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import type { Reading } from './readings';

const HEIGHT = 150;
const MIN_SPAN_SECONDS = 60;
const COLOURS = ['#0b7a66', '#b4530a'];
const AXIS = {
  stroke: '#586675',
  font: '11px Inter, system-ui, sans-serif',
  grid: { stroke: '#e9edf1', width: 1 },
  ticks: { show: false },
};

const figure = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const timeOfDay = (seconds: number) => new Date(seconds * 1000).toLocaleTimeString('en-GB');

interface Props {
  title: string;
  unit: string;
  /** The scale reaches at least this high. */
  top: number;
  lines: Record<string, (reading: Reading) => number | null>;
  /** Each reading, or the time of one that was missed. */
  history: (Reading | number)[];
}

export function Chart({ title, unit, top, lines, history }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const times = history.map((each) => (typeof each === 'number' ? each : each.atMs) / 1000);
  const series = Object.values(lines).map((pick) =>
    history.map((each) => (typeof each === 'number' ? null : pick(each))),
  );

  useEffect(() => {
    const element = holder.current!;
    const size = () => ({ width: element.clientWidth, height: HEIGHT });
    const options: uPlot.Options = {
      ...size(),
      padding: [8, 24, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: { range: (_plot, from, to) => [Math.min(from, to - MIN_SPAN_SECONDS), to] },
        y: { range: (_plot, _least, most) => [0, most > top ? most * 1.1 : top] },
      },
      axes: [
        { ...AXIS, size: 24, space: 80, values: (_plot, ticks) => ticks.map(timeOfDay) },
        { ...AXIS, size: 40, values: (_plot, ticks) => ticks.map((tick) => compact.format(tick)) },
      ],
      series: [
        {},
        ...series.map((_values, index) => ({
          stroke: COLOURS[index],
          fill: `${COLOURS[index]}14`,
          width: 2,
          points: { show: true, size: 3, fill: COLOURS[index] },
        })),
      ],
    };
    const chart = (plot.current = new uPlot(options, [], element));
    const resizing = new ResizeObserver(() => chart.setSize(size()));
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      chart.destroy();
    };
  }, []);
  useEffect(() => plot.current?.setData([times, ...series]), [history]);

  return (
    <section class="card chart" aria-label={title}>
      <h2>{title}</h2>
      <dl>
        {Object.keys(lines).map((name, index) => {
          const latest = series[index]?.at(-1) ?? null;
          return (
            <div>
              <dt style={{ color: COLOURS[index] }}>{name}</dt>
              <dd>{latest === null ? '–' : figure.format(latest) + unit}</dd>
            </div>
          );
        })}
      </dl>
      <div ref={holder} class="plot" />
    </section>
  );
}

import { render } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { PlaygroundTill } from '../../messages';
import { ask } from '../shared/api';
import { useLoaded } from '../shared/hooks';
import { Bar, Problem } from '../shared/parts';
import { useSale } from './sale';
import type { Step } from './steps';
import { Till } from './till';
import { Wallet } from './wallet';
import { HttpPanel, TcpPanel } from './wire';

function Page() {
  const till = useLoaded(() => ask<PlaygroundTill>({ method: 'POST', path: '/sandbox/till' }));
  return (
    <>
      <Bar name="Sandbox">
        <a href="/sandbox" aria-current="page">
          Playground
        </a>
        <a href="/docs">API reference</a>
      </Bar>
      <main>
        <header>
          <h1>Take a payment</h1>
          <p class="muted">
            Play the till and the customer. No money moves, but the requests are real: each of the
            till's is sent over HTTP, then repeated over TCP.
          </p>
        </header>
        <Problem error={till.error} retry={till.reload} />
        {till.value && <Playground till={till.value} />}
      </main>
    </>
  );
}

function Playground({ till }: { till: PlaygroundTill }) {
  const sale = useSale(till);
  const latest = sale.steps.at(-1);
  // A chosen step stays on show until something new happens.
  const [chosen, setChosen] = useState<{ id: number; latestId?: number }>();
  const isChosen = ({ id }: Step) => id === chosen?.id && chosen.latestId === latest?.id;
  const shown = sale.steps.find(isChosen) ?? latest;
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => void list.current?.scrollTo(0, list.current.scrollHeight), [latest?.id]);

  return (
    <>
      <Problem error={sale.error} />
      <div class="counter">
        <Till till={till} sale={sale} />
        <Wallet merchantName={till.merchantName} sale={sale} />
        <section class="card device steps" aria-label="Steps">
          <h2>Steps</h2>
          {!latest && <p class="screen muted">Each request will be listed here.</p>}
          <ol ref={list}>
            {sale.steps.map((step) => (
              <li key={step.id}>
                <button
                  aria-current={step === shown}
                  onClick={() => setChosen({ id: step.id, latestId: latest?.id })}
                >
                  <small>{step.actor}</small>
                  <span>
                    {step.title} {step.times > 1 && <small>× {step.times}</small>}
                  </span>
                  <Outcome step={step} />
                </button>
              </li>
            ))}
          </ol>
        </section>
      </div>
      {!shown && (
        <p class="card empty">
          Each step's HTTP request and TCP frame will be here, ready to copy.
        </p>
      )}
      {shown && (
        <div class="protocols">
          <HttpPanel step={shown} />
          <TcpPanel step={shown} listener={till.tcp} />
        </div>
      )}
    </>
  );
}

function Outcome({ step: { answer } }: { step: Step }) {
  if (answer.status >= 300) return <span class="badge bad">HTTP {answer.status}</span>;
  const { outcome, state, status, stage } = JSON.parse(answer.text) as Record<string, string>;
  return <span class="badge">{outcome ?? state ?? (stage === 'CONFIRMED' ? stage : status)}</span>;
}

render(<Page />, document.getElementById('page')!);

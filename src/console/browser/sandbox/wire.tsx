// One step as it went over the wire.
import type { FrameExchange, PlaygroundTill, ShownFrame } from '../../messages';
import { headersOf } from '../shared/api';
import { CopyButton, Problem } from '../shared/parts';
import type { Step } from './steps';

const quoted = (word: string) => `'${word.replaceAll("'", String.raw`'\''`)}'`;

function curlCommand({ call }: Step): string {
  return [
    `curl -X ${call.method} ${quoted(location.origin + call.path)}`,
    ...Object.entries(headersOf(call)).map(([name, value]) => `-H ${quoted(`${name}: ${value}`)}`),
    ...(call.body ? [`-d ${quoted(JSON.stringify(call.body))}`] : []),
  ].join(' \\\n  ');
}

type Listener = PlaygroundTill['tcp'];

function tcpCommand({ signOn, request }: FrameExchange, { port, hasTls }: Listener): string {
  const host = location.hostname.replace(/^\[|\]$/g, '');
  const client = hasTls
    ? `openssl s_client -quiet -connect ${location.hostname}:${port}`
    : `nc -w 1 ${host} ${port}`;
  return `printf %s ${quoted(signOn)} ${quoted(request.text)} | ${client}`;
}

function indented(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}

export function HttpPanel({ step }: { step: Step }) {
  const { call, answer } = step;
  const headers = Object.entries({ Host: location.host, ...headersOf(call) });
  return (
    <section class="card stack" aria-label="Over HTTP">
      <header class="row spread">
        <h2>{step.title} over HTTP</h2>
        <CopyButton label="Copy as curl" text={curlCommand(step)} />
      </header>
      <h3>Request</h3>
      <pre class="wire">
        <b>{`${call.method} ${call.path} HTTP/1.1`}</b>
        {headers.map(([name, value]) => `\n${name}: ${value}`)}
        {call.body && `\n\n${JSON.stringify(call.body)}`}
      </pre>
      <h3>Answer</h3>
      <pre class="wire">
        <b>{`HTTP/1.1 ${answer.status} ${answer.statusText}`}</b>
        {`\n\n${indented(answer.text)}`}
      </pre>
    </section>
  );
}

export function TcpPanel({ step: { title, tcp }, listener }: { step: Step; listener: Listener }) {
  const exchange = typeof tcp === 'object' && tcp;
  return (
    <section class="card stack" aria-label="Over TCP">
      <header class="row spread">
        <h2>{title} over TCP</h2>
        {exchange && (
          <div class="row">
            <CopyButton label="Copy the frame" text={exchange.request.text} />
            <CopyButton label="Copy as a command" text={tcpCommand(exchange, listener)} />
          </div>
        )}
      </header>
      {exchange && <Frame title="Request" frame={exchange.request} />}
      {exchange && <Frame title="Reply" frame={exchange.reply} />}
      {typeof tcp === 'string' && <Problem error={tcp} />}
      {!tcp && (
        <p class="muted">
          Only tills send frames. A real wallet's provider posts a signed event to{' '}
          <code>/v1/channels/…/events</code>; in the sandbox, the till's key is enough.
        </p>
      )}
    </section>
  );
}

/** Longer padding is shown as a count. */
const MAX_SHOWN_SPACES = 40;

function visible(text: string): string {
  return text.replace(/ +$/, ({ length }) =>
    length > MAX_SHOWN_SPACES ? `···(${length} spaces)` : '·'.repeat(length),
  );
}

function Frame({ title, frame }: { title: string; frame: ShownFrame }) {
  return (
    <>
      <h3>{title}</h3>
      <pre class="wire frame">
        {frame.fields.map(({ name, text }) => (
          <span title={name}>{visible(text)}</span>
        ))}
      </pre>
      <table class="fields" aria-label={`${title} fields`}>
        <thead>
          <tr>
            <th>Field</th>
            <th>Bytes</th>
            <th>Value (· is a space)</th>
          </tr>
        </thead>
        <tbody>
          {frame.fields.map(({ name, bytes, text }) => (
            <tr>
              <td>{name}</td>
              <td>{bytes}</td>
              <td>{visible(text)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}

// One page that needs nothing else: no script, and nothing to fetch.
import { countOf } from '../capture/count-of';
import { describeEnds } from '../capture/events';
import { isoOf, replyMsOf, summarise } from '../capture/timeline';
import { showBytes } from '../frames/bytes';
import type { Codec, Decoded } from '../frames/codec';
import { WHOLE_EXCHANGE } from './compare';
import { STYLE } from './html-style';
import { markup } from './markup';
import type { Outcome } from './player';
import { byConnection, differs, exitStatusOf, remarksOf, type Result, summaryOf } from './result';
import { showValue } from './text-report';

/** For each file, of the exchanges that differ and again of those that match. */
const MAX_SHOWN = 1000;
const VERDICTS = ['Every reply matches', 'Replies differ', 'Not everything could be replayed'];

const visible = (bytes: string) => showBytes(bytes).replaceAll(' ', '·');

/** Each field, and whatever stands between or after them. */
function partsOf(codec: Codec, decoded: Decoded): { name: string; bytes: string }[] {
  const { frame } = decoded;
  let at = 0;
  const parts = codec.fieldsOf(decoded).flatMap(({ name, offset, length }) => [
    { name: '', bytes: frame.slice(at, offset) },
    { name, bytes: frame.slice(offset, (at = offset + length)) },
  ]);
  return [...parts, { name: WHOLE_EXCHANGE.layout, bytes: frame.slice(at) }];
}

/** Marks the bytes that differ from `other`'s, in the fields whose difference counts. */
function bytesOf(codec: Codec, decoded: Decoded, other?: Decoded, fields: string[] = []) {
  const others = other ? partsOf(codec, other) : [];
  return partsOf(codec, decoded).map(({ name, bytes }, index) => {
    if (bytes === '') return '';
    if (!fields.includes(name)) return markup`<span title="${name}">${visible(bytes)}</span>`;
    const marked = [...bytes].map((byte, at) =>
      byte === others[index]?.bytes[at] ? visible(byte) : markup`<mark>${visible(byte)}</mark>`,
    );
    return markup`<span title="${name}">${marked}</span>`;
  });
}

function exchangeOf(codec: Codec, outcome: Outcome) {
  const { exchange, replayed, differences, replyMs } = outcome;
  const [request, recorded] = [exchange.request.decoded!, exchange.reply.decoded!];
  const { atMs } = exchange.request;
  const recordedMs = replyMsOf(exchange.reply);
  const before = recordedMs === undefined ? '' : `${recordedMs.toFixed(1)} ms recorded, `;
  const fields = differences.map(({ field }) => field);
  const rows = differences.map(
    (one) => markup`<tr><td>${one.field}<td class="good">${showValue(one.recorded)}
      <td class="bad">${showValue(one.replayed)}`,
  );
  return markup`
<details class="exchange${differs(outcome) && ' differs'}"${differs(outcome) && ' open'}>
  <summary>
    <span class="faint">${atMs !== null && isoOf(atMs).slice(11, -1)}</span>
    <span>→ ${summarise(request)}</span>
    <span class="faint">frame ${exchange.reply.index}</span>
    <span>← ${summarise(recorded)} <span class="faint">(${before}${replyMs.toFixed(1)} ms replayed)</span></span>
  </summary>
  ${differs(outcome) && markup`<table><tr><th>Field<th>Recorded<th>Replayed${rows}</table>`}
  <dl>
    <dt>request<dd>${bytesOf(codec, request)}
    <dt>recorded<dd>${bytesOf(codec, recorded, replayed, fields)}
    <dt>replayed<dd>${replayed ? bytesOf(codec, replayed, recorded, fields) : 'no reply'}
  </dl>
</details>`;
}

function connectionOf(codec: Codec, outcomes: Outcome[], shown: Set<Outcome>) {
  const { connection } = outcomes[0]!.exchange.request;
  const differing = outcomes.filter(differs).length;
  const listed = outcomes.filter((outcome) => shown.has(outcome));
  const terminals = [...new Set(listed.map(({ exchange }) => exchange.posId))];
  const verdict = differing
    ? markup`<b class="bad">${differing} of ${outcomes.length} differed</b>`
    : markup`<span class="good">${outcomes.length} matched</span>`;
  const isOpen = differing > 0 || shown.size <= 50;
  return markup`
<details class="connection"${isOpen && ' open'}>
  <summary><b>Connection ${connection.number}</b> · ${verdict} · ${terminals.slice(0, 3).join(', ')}${terminals.length > 3 && ', …'}
    <span class="faint">${describeEnds(connection)}</span></summary>
  ${listed.map((outcome) => exchangeOf(codec, outcome))}
</details>`;
}

function sectionOf(result: Result, isAlone: boolean) {
  const { file, codec, outcomes, error } = result;
  const matching = outcomes.filter((outcome) => !differs(outcome));
  const shown = new Set(
    [outcomes.filter(differs), matching].flatMap((all) => all.slice(0, MAX_SHOWN)),
  );
  const remarks = remarksOf(result);
  if (!isAlone && !error) remarks.unshift(summaryOf([result]));
  if (shown.size < outcomes.length) {
    remarks.push(`${countOf(outcomes.length - shown.size, 'later exchange')} not shown.`);
  }
  const connections = byConnection(outcomes).filter(([, own]) => own.some((one) => shown.has(one)));
  return markup`
<h2>${file} <span class="faint">${codec && `profile ${codec.profile.name}`}</span></h2>
${error && markup`<p class="bad">${error}</p>`}<p class="faint">${remarks.join('\n')}</p>
${connections.map(([, own]) => connectionOf(codec!, own, shown))}`;
}

export function htmlReport(results: Result[]): string {
  const status = exitStatusOf(results);
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tillgate replay: ${VERDICTS[status]}</title>
<style>${STYLE}</style>
<h1 class="${status === 0 ? 'good' : 'bad'}">${VERDICTS[status]}</h1>
<p>${summaryOf(results)}
<span class="faint">Select an exchange to see its bytes, where · is a space. Times of day are UTC. New transaction numbers, times and QR codes are not differences.</span></p>
${results.map((result) => sectionOf(result, results.length === 1))}
</html>
`.text;
}

import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { showBytes } from '../frames/bytes';
import { Codec, type Decoded } from '../frames/codec';
import { describeFrame, frameAsJson } from '../frames/describe';
import { loadProfile } from '../frames/load-profile';
import { maskKeys } from '../frames/mask';
import { type Direction, type Message, messageFor, type Values } from '../frames/profile';
import type { Piece } from '../frames/splitter';
import { isPending, meaningOf, NEEDS, SUCCESS } from '../frames/vocabulary';
import { StartFailure } from '../runtime/failure';
import { findMessage, TerminalClient } from '../tcp/client';

export interface SendOptions {
  profile: string;
  to: string;
  key?: string;
  tls?: boolean;
  ca?: string;
  poll?: boolean;
  interval: string;
  timeout: string;
  json?: boolean;
}

const REFUSED = 1;
const WORTH_REPEATING = ['4290', '5030'];

export async function send(type: string, pairs: string[], options: SendOptions): Promise<void> {
  const codec = new Codec(loadProfile(options.profile));
  const message = findMessage(codec, type);
  const key = options.key ?? process.env.TILLGATE_KEY;
  const values = valuesOf(message, pairs, key);
  const intervalMs = millisecondsOf(options.interval, '--interval');
  const lookUp = isLookUp(message) ? message : messageFor(codec.profile, 'lookUp');
  if (options.poll && !lookUp) throw new StartFailure('--poll needs a profile that has a lookUp.');

  const signsOn = key && values.posId && message.operation !== 'signOn';
  const client = new TerminalClient(codec, {
    ...addressOf(options.to),
    tls: tlsOf(options),
    timeoutMs: millisecondsOf(options.timeout, '--timeout'),
    signOn: signsOn ? { posId: String(values.posId), key } : undefined,
    watch: printer(codec, options.json),
  });
  try {
    let asked = { type: message.type, values };
    let { reply } = await client.ask(asked.type, values);
    while (options.poll && (isPending(reply.values) || isWorthRepeating(reply))) {
      if (isPending(reply.values)) {
        const { transactionNo = values.transactionNo, statusVersion = values.after } = reply.values;
        asked = { type: lookUp!.type, values: { ...values, transactionNo, after: statusVersion } };
      }
      await sleep(intervalMs);
      ({ reply } = await client.ask(asked.type, asked.values));
    }
    const code = String(reply.values.responseCode);
    if (!options.json) console.log(reply.problem ?? outcomeOf(reply));
    const isPaid = code === SUCCESS && (reply.values.status ?? 'APPROVED') === 'APPROVED';
    if (reply.problem || !(options.poll ? isPaid : /^[012]/.test(code))) process.exitCode = REFUSED;
  } finally {
    client.close();
  }
}

/** The terminal's code may stand for several of ours. */
function outcomeOf({ message, values }: Decoded): string {
  const code = String(values.responseCode);
  const words = message?.reply.find(({ name }) => name === 'responseCode')?.words;
  const alike = [...(words ?? [])].filter(([, word]) => word === words!.get(code));
  if (alike.length < 2 || values.status) return `${code}: ${meaningOf(values)}`;
  const meanings = alike.map(([responseCode]) => `${responseCode}: ${meaningOf({ responseCode })}`);
  return `One of ${meanings.join('; ')}`;
}

const isLookUp = ({ operation }: Message) => ['lookUp', 'lookUpOrder', 'wait'].includes(operation);
const isWorthRepeating = ({ values }: Decoded) =>
  WORTH_REPEATING.includes(String(values.responseCode));

function valuesOf(message: Message, pairs: string[], key: string | undefined): Values {
  const names = message.request
    .filter(({ role, name }) => role === 'value' && name !== 'type')
    .map(({ name }) => name);
  const values: Values = message.operation === 'signOn' ? { key } : {};
  for (const [index, pair] of pairs.entries()) {
    const name = names.find((name) => pair.toLowerCase().startsWith(`${name.toLowerCase()}=`));
    // Not the text itself, which may be a key.
    const expected = `name=value, and ${message.type} has ${names.join(', ')}`;
    if (!name) throw new StartFailure(`Field ${index + 1} must be ${expected}.`);
    values[name] = pair.slice(name.length + 1);
  }
  const missing = NEEDS[message.operation]
    .filter((choices) => choices.every((name) => values[name] === undefined))
    .map((choices) => choices.map((name) => `${name}=`).join(' or '));
  if (missing.length > 0) throw new StartFailure(`${message.type} needs ${missing.join(', ')}`);
  return values;
}

function addressOf(text: string) {
  const [, host = '127.0.0.1', port] = /^(?:\[?(.+?)\]?:)?(\d{1,5})$/.exec(text) ?? [];
  if (!(Number(port) <= 65535)) throw new StartFailure('--to must be host:port, or a port.');
  return { host, port: Number(port) };
}

function tlsOf({ tls, ca }: SendOptions) {
  if (ca) return { ca: readFileSync(ca) };
  return tls ? {} : undefined;
}

function millisecondsOf(seconds: string, option: string): number {
  if (Number(seconds) > 0 && Number(seconds) <= 3600) return 1000 * Number(seconds);
  throw new StartFailure(`${option} must be a number of seconds, above 0 and up to 3600.`);
}

function printer(codec: Codec, asJson = false) {
  let request: Decoded | undefined;
  return (direction: Direction, { kind, bytes }: Piece) => {
    const arrow = direction === 'request' ? '→' : '←';
    if (kind === 'control' || kind === 'keepAlive') {
      if (!asJson) console.log(`${arrow} ${showBytes(bytes)}`);
      return;
    }
    const masked = maskKeys(codec, bytes);
    const decoded =
      direction === 'request'
        ? (request = codec.decodeRequest(masked))
        : codec.decodeReply(masked, request);
    if (asJson) console.log(JSON.stringify(frameAsJson(codec, decoded)));
    else console.log(`${arrow} ${describeFrame(codec, decoded)}\n`);
  };
}

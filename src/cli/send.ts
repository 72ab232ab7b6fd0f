import { setTimeout as sleep } from 'node:timers/promises';
import { showBytes } from '../frames/bytes';
import { Codec, type Decoded } from '../frames/codec';
import { describeFrame, frameAsJson } from '../frames/describe';
import { loadProfile } from '../frames/load-profile';
import { maskKeys } from '../frames/mask';
import {
  type Direction,
  LOOKUPS,
  type Message,
  messageFor,
  type Value,
  type Values,
} from '../frames/profile';
import { possibleCodes } from '../frames/shared-codes';
import type { Piece } from '../frames/splitter';
import { isPaid, isPending, meaningOf, NEEDS, saysTryAgain } from '../frames/vocabulary';
import { RESPONSE_CODES } from '../model/states';
import { StartFailure } from '../runtime/failure';
import { clientTls } from '../runtime/tls';
import { findMessage, TerminalClient } from '../tcp/client';
import { type Address, USUAL_LISTENER } from './address';

export interface SendOptions {
  profile: string;
  to?: Address;
  key?: string;
  tls?: boolean;
  ca?: string;
  poll?: boolean;
  interval: string;
  timeout: string;
  json?: boolean;
}

const REFUSED = 1;

export async function send(type: string, pairs: string[], options: SendOptions): Promise<void> {
  const codec = new Codec(loadProfile(options.profile));
  const message = findMessage(codec, type);
  const key = options.key ?? process.env.TILLGATE_KEY;
  const values = valuesOf(message, pairs, key);
  const intervalMs = millisecondsOf(options.interval, '--interval');
  const lookUp = LOOKUPS.includes(message.operation)
    ? message
    : messageFor(codec.profile, 'lookUp');
  if (options.poll && !lookUp) throw new StartFailure('--poll needs a profile that has a lookUp.');

  const signsOn = key && values.posId && message.operation !== 'signOn';
  const client = new TerminalClient(codec, {
    ...(options.to ?? USUAL_LISTENER),
    tls: clientTls(options),
    timeoutMs: millisecondsOf(options.timeout, '--timeout'),
    signOn: signsOn ? { posId: String(values.posId), key } : undefined,
    watch: printer(codec, options.json),
  });
  try {
    let asked = { type: message.type, values };
    let { reply } = await client.ask(asked.type, values);
    while (options.poll && (isPending(reply.values) || saysTryAgain(reply.values))) {
      if (isPending(reply.values)) {
        const { transactionNo = values.transactionNo, statusVersion = values.after } = reply.values;
        asked = { type: lookUp!.type, values: { ...values, transactionNo, after: statusVersion } };
      }
      await sleep(intervalMs);
      ({ reply } = await client.ask(asked.type, asked.values));
    }
    if (!options.json) console.log(reply.problem ?? outcomeOf(reply));
    const isAnswer = Object.values<Value>(RESPONSE_CODES).includes(reply.values.responseCode);
    const wentWell = options.poll ? isPaid(reply.values) : isAnswer;
    if (reply.problem || !wentWell) process.exitCode = REFUSED;
  } finally {
    client.close();
  }
}

function outcomeOf({ message, values }: Decoded): string {
  const codes = possibleCodes(message!, values);
  if (codes.length === 1) return `${codes[0]}: ${meaningOf(values)}`;
  const meanings = codes.map((responseCode) => `${responseCode}: ${meaningOf({ responseCode })}`);
  return `One of ${meanings.join('; ')}`;
}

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

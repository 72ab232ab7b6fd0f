// A browser has no raw TCP, so the sandbox page asks its node to be the terminal.
import { z } from 'zod';
import { Codec, type Decoded } from '../frames/codec';
import { loadProfile } from '../frames/load-profile';
import { amount, longId, parse, transactionNo } from '../model/fields';
import { Refusal } from '../model/refusal';
import { reasonOf } from '../runtime/failure';
import { type ClientOptions, TerminalClient } from '../tcp/client';
import type { FrameExchange, ShownFrame } from './messages';

const codec = new Codec(loadProfile('standard'));

const frameRequest = z.strictObject({
  type: z.enum(['PC', 'PL', 'OK', 'PX', 'RF'], 'must be PC, PL, OK, PX or RF'),
  values: z.strictObject({ transactionNo, orderNo: longId, refundNo: longId, amount }).partial(),
});

function shown(decoded: Decoded): ShownFrame {
  const { frame } = decoded;
  const length = { name: 'length', offset: 0, length: codec.envelope.before };
  return {
    text: frame,
    fields: [length, ...codec.fieldsOf(decoded)].map(({ name, offset, length }) => {
      return { name, bytes: length, text: frame.slice(offset, offset + length) };
    }),
  };
}

/** Signs on to the node's own TCP port, and sends one frame. */
export async function exchangeFrames(
  address: ClientOptions,
  terminal: { posId: string; key: string },
  body: unknown,
): Promise<FrameExchange> {
  const { type, values } = parse(frameRequest, body);
  const client = new TerminalClient(codec, address);
  try {
    const signOn = await client.ask('signOn', terminal);
    const { request, reply } = await client.ask(type, { ...values, posId: terminal.posId });
    return { signOn: signOn.request.frame, request: shown(request), reply: shown(reply) };
  } catch (error) {
    throw new Refusal('tryAgain', `The TCP port did not answer: ${reasonOf(error)}`);
  } finally {
    client.close();
  }
}

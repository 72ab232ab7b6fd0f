// A terminal's layout, checked and with every default filled in. load-profile.ts makes one.

/** With its envelope. A longer frame closes the connection. */
export const MAX_FRAME_BYTES = 16_384;

export const OPERATIONS = [
  'signOn',
  'echo',
  'create',
  'lookUp',
  'lookUpOrder',
  'wait',
  'confirm',
  'cancel',
  'refund',
] as const;
export const FORMATS = ['ascii', 'text', 'number', 'time', 'hex'] as const;
export const LENGTH_ENCODINGS = ['ascii', 'bcd', 'big-endian', 'little-endian'] as const;
export const CHECKSUMS = ['xor', 'sum'] as const;

export const LOOKUPS: Operation[] = ['lookUp', 'lookUpOrder', 'wait'];

export type Operation = (typeof OPERATIONS)[number];
export type Format = (typeof FORMATS)[number];
export type Direction = 'request' | 'reply';
export type Value = string | number | null | undefined;
export type Values = Record<string, Value>;

export interface Field {
  name: string;
  role: 'value' | 'echo' | 'constant' | 'filler';
  /** The value that it carries, or the request's field that it echoes. */
  source: string;
  format: Format;
  /** Two digits to a byte. */
  bcd: boolean;
  /** In bytes: exactly, or at most if it has a separator. */
  width: number;
  /** The byte that ends it, or '' if the frame's end does. */
  separator: string | undefined;
  align: 'left' | 'right';
  pad: string;
  /** Fills the field when the value is absent. */
  blank: string;
  /** The bytes of a constant or filler. */
  bytes: string;
  /** From our words to the terminal's. */
  words: Map<string, string> | undefined;
  time: { pattern: string; zone: string };
}

/** Its fields begin with the header's. */
export interface Message {
  type: string;
  replyType: string;
  operation: Operation;
  request: Field[];
  reply: Field[];
}

export interface Part {
  /** `header`, `length`, `body`, `checksum`, or a marker as it was written. */
  name: string;
  /** 0 for the body, whose width varies. */
  width: number;
  /** Only for a marker. */
  byte: string | undefined;
}

/** Indexes of parts, both included. */
export interface Span {
  from: number;
  to: number;
}

export interface EnvelopeLayout {
  parts: Part[];
  length: (Span & { encoding: (typeof LENGTH_ENCODINGS)[number] }) | undefined;
  checksum: (Span & { algorithm: (typeof CHECKSUMS)[number]; or: number }) | undefined;
}

export interface Conversation {
  /** The gateway closes the connection after one exchange. */
  oneRequest: boolean;
  /** What the gateway sends on a new connection, or ''. */
  greeting: string;
  /** The gateway sends ACK for each request. */
  acknowledge: boolean;
  /** How many ACKs the terminal sends for each reply. */
  replyAcks: number;
  /** How often one frame is sent before its sender gives up. */
  tries: number;
  ackSeconds: number;
  /** What the gateway sends to end an exchange, or ''. */
  farewell: string;
  echoKeepAlives: boolean;
}

export interface Profile {
  name: string;
  description: string;
  charset: string;
  envelope: EnvelopeLayout;
  conversation: Conversation;
  /** All that is read from, and sent to, a request of an unknown type. */
  header: Record<Direction, Field[]>;
  messages: Map<string, Message>;
}

export const messageFor = (profile: Profile, operation: Operation): Message | undefined =>
  [...profile.messages.values()].find((message) => message.operation === operation);

/** Whether ENQ, ACK, NAK and EOT may stand between frames. */
export const hasControlBytes = ({ greeting, acknowledge, replyAcks, farewell }: Conversation) =>
  greeting !== '' || acknowledge || replyAcks > 0 || farewell !== '';

/** The most bytes that these fields take, separators included. */
export const widthOf = (fields: Field[]) =>
  fields.reduce((sum, field) => sum + field.width + (field.separator?.length ?? 0), 0);

export const digitsIn = ({ width, bcd }: Field) => width * (bcd ? 2 : 1);

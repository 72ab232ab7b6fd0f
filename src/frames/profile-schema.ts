// The shape of a profile file. profiles/profile.schema.json is made from it.
import { z } from 'zod';
import { digits } from '../model/fields';
import { parseByte } from './bytes';
import { CHECKSUMS, FORMATS, LENGTH_ENCODINGS, MAX_FRAME_BYTES, OPERATIONS } from './profile';

const A_BYTE = 'must be one character, a name such as FS, NUL or SPACE, or hex such as 0x1C';

const oneOf = <const T extends readonly string[]>(choices: T) =>
  z.preprocess(
    (given) => choices.find((one) => one.toLowerCase() === String(given).toLowerCase()) ?? given,
    z.enum(choices, `must be one of ${choices.join(', ')}`),
  );
const text = z.string('must be text').max(1000, 'must be at most 1000 characters');
const name = text.regex(/^\p{L}[\p{L}\d_.-]{0,39}$/u, 'must be one word of up to 40 characters');
const flag = z.stringbool('must be true or false');
const byte = text.refine((value) => parseByte(value) !== undefined, A_BYTE);
const width = digits(1, MAX_FRAME_BYTES);
const pattern = text
  .regex(
    /^(yyyy|yy|MM|dd|HH|mm|ss|[-/:. T])+$/,
    'must be made of yyyy, yy, MM, dd, HH, mm and ss, such as yyMMddHHmmss',
  )
  .describe('Such as yyMMddHHmmss.');
const zone = text.describe('An IANA time zone, such as Asia/Seoul.');

const field = z
  .strictObject({
    name: name.describe('One of our names, or in a request any name of your own.'),
    echo: name.describe("In a reply: sends back the bytes of this request's field."),
    constant: text.describe('Always this text.'),
    bytes: text.describe('Always these bytes, such as "FS" or "0x60 0x00".'),
    filler: width.describe('This many bytes that mean nothing.'),
    group: name.describe('The fields of this group.'),
    from: name.describe('In a reply: the value that it carries, if not the one it is named for.'),
    type: oneOf(FORMATS).describe('ascii by default; text is in the charset.'),
    bcd: flag.describe('Two digits to a byte.'),
    width: width.describe('In bytes. With until, the most that it may take.'),
    until: text
      .refine((value) => value === 'end' || parseByte(value), `${A_BYTE}, or end`)
      .describe('The separator that follows it, or "end".'),
    align: oneOf(['left', 'right']),
    pad: byte.describe('By default 0 for a number, and SPACE for the rest.'),
    blank: byte.describe('What fills the field when there is no value.'),
    narrow: flag.describe('Accepts a width that not every value fits.'),
    pattern,
    zone,
  })
  .partial()
  .meta({ id: 'field' });

const fields = z.array(field).max(200, 'must be at most 200 fields');
/** YAML reads a key with nothing after it as ''. */
const someFields = z.preprocess((value) => value || undefined, fields.optional()).optional();
const span = {
  from: text.optional().describe('The first part that is covered.'),
  to: text.optional().describe('The last part that is covered.'),
};

const envelope = z.strictObject({
  parts: z
    .array(text)
    .max(16, 'must be at most 16 parts')
    .describe('In order: header, length, body, checksum, and bytes such as STX.'),
  length: z
    .strictObject({ width: digits(1, 8), encoding: oneOf(LENGTH_ENCODINGS).optional(), ...span })
    .optional(),
  checksum: z
    .strictObject({
      algorithm: oneOf(CHECKSUMS),
      ...span,
      or: byte.optional().describe('Bits that are then set, such as 0x20.'),
    })
    .optional(),
});

const conversation = z
  .strictObject({
    requests: oneOf(['one', 'many']).describe('With one, the gateway closes after a reply.'),
    greeting: oneOf(['ENQ']).describe('The gateway sends it on a new connection.'),
    acknowledge: flag.describe('The gateway sends ACK for each request.'),
    replyAcks: digits(0, 9).describe('How many ACKs the terminal sends for each reply.'),
    tries: digits(1, 9).describe('How often one frame is sent before its sender gives up.'),
    ackSeconds: digits(1, 60).describe('How long the gateway waits for an ACK.'),
    farewell: oneOf(['EOT']).describe('The gateway sends it to end an exchange.'),
    keepAlive: oneOf(['echo', 'ignore']).describe('What the gateway does with an empty frame.'),
  })
  .partial();

const message = z.strictObject({
  operation: oneOf(OPERATIONS),
  replyType: text.optional().describe("The reply's type, if it is not the request's."),
  request: someFields,
  reply: someFields,
});

export const profileFile = z
  .strictObject({
    description: text.optional(),
    charset: text.optional().describe('Of text fields: cp949 by default.'),
    time: z.strictObject({ pattern, zone }).partial().optional(),
    envelope,
    conversation: conversation.optional(),
    header: z
      .strictObject({ request: fields, reply: fields })
      .describe('The fields that begin every request and every reply.'),
    groups: z.record(name, fields).optional().describe('Lists of fields that messages share.'),
    messages: z.record(text, message).describe("By the value of the request's type field."),
    words: z
      .record(name, z.record(text, text))
      .optional()
      .describe("By field: the terminal's word for each of ours, or for all the rest (otherwise)."),
  })
  .meta({ title: 'Tillgate terminal profile' });

export type ProfileFile = z.infer<typeof profileFile>;
export type FieldEntry = z.infer<typeof field>;

/** Where in the file something stands, as keys and indexes. */
export type Path = PropertyKey[];
export type Report = (path: Path, problem: string) => void;

export const jsonSchema = () =>
  z.toJSONSchema(profileFile, {
    target: 'draft-7',
    // To an editor, an unquoted 0200 is a number.
    override({ jsonSchema: node }) {
      const isFreeText = node.type === 'string' && !node.enum && !node.pattern;
      if (isFreeText) Object.assign(node, { type: ['string', 'number'] });
    },
  });

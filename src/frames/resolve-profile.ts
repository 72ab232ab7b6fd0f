// From a file of the right shape to a profile that can answer every request.
import iconv from 'iconv-lite';
import { CONTROL_BYTES, ENQ, EOT } from './bytes';
import { checkWords } from './check-words';
import { envelopeOf } from './envelope';
import { encodeText, fieldCodec } from './field-codec';
import type { Conversation, Direction, Field, Message, Profile } from './profile';
import { hasControlBytes, widthOf } from './profile';
import type { FieldEntry, Path, ProfileFile, Report } from './profile-schema';
import { resolveEnvelope } from './resolve-envelope';
import { resolveField } from './resolve-field';
import { isTimeZone } from './times';
import { NEEDS } from './vocabulary';

const ASCII = 'AZaz09 +-~\x02\x1c';
const MAX_MESSAGES = 100;
const MAX_FIELDS = 500;

/** The result is only good if nothing was reported. */
export function resolveProfile(file: ProfileFile, name: string, report: Report) {
  const charset = file.charset ?? 'cp949';
  if (!iconv.encodingExists(charset) || encodeText(ASCII, charset) !== ASCII) {
    return void report(
      ['charset'],
      'must be a charset that includes ASCII, such as cp949 or utf-8',
    );
  }
  if (file.time?.zone !== undefined && !isTimeZone(file.time.zone)) {
    report(['time', 'zone'], 'must be a time zone such as Asia/Seoul');
  }
  const count = Object.keys(file.messages).length;
  if (count === 0 || count > MAX_MESSAGES) {
    return void report(['messages'], `must hold 1 to ${MAX_MESSAGES} types`);
  }
  return new Resolver(file, charset, report).resolve(name);
}

class Resolver {
  /** Where each field was written. */
  private readonly paths = new Map<Field, Path>();
  /** Names of fields with mistakes, which are not then reported as missing too. */
  private readonly faulty = new Set<string | undefined>();

  constructor(
    private readonly file: ProfileFile,
    private readonly charset: string,
    private readonly report: Report,
  ) {}

  resolve(name: string): Profile | undefined {
    const { file, charset, report } = this;
    const request = this.fieldsOf(file.header.request, ['header', 'request'], 'request', []);
    const reply = this.fieldsOf(file.header.reply, ['header', 'reply'], 'reply', request);
    const header = { request, reply };
    this.require(request, ['type'], ['header', 'request']);
    const messages = new Map(
      Object.keys(file.messages).map((type) => [type, this.messageOf(type, header)]),
    );
    checkWords(file, [...messages.values()], this.faulty, report);

    const envelope = resolveEnvelope(file.envelope, widthOf(request), report);
    if (!envelope || this.faulty.size > 0) return undefined;
    const conversation = conversationOf(file);
    const description = file.description ?? '';
    const profile = { name, description, charset, envelope, conversation, header, messages };
    this.checkEnvelope(profile);
    return profile;
  }

  private messageOf(type: string, header: Profile['header']): Message {
    const path = ['messages', type];
    const { operation, replyType = type, ...body } = this.file.messages[type]!;
    const requestBody = this.fieldsOf(body.request, [...path, 'request'], 'request', []);
    const request = [...header.request, ...requestBody];
    const replyBody = this.fieldsOf(body.reply, [...path, 'reply'], 'reply', request);
    const reply = [...header.reply, ...replyBody];

    for (const names of NEEDS[operation]) this.require(request, names, [...path, 'request']);
    this.require(reply, ['responseCode'], [...path, 'reply']);
    if (operation === 'signOn' && this.file.conversation?.requests === 'one') {
      this.report(
        [...path, 'operation'],
        'signs on a connection that then closes: give the terminal "networks"',
      );
    }
    this.checkOrder(request);
    this.checkOrder(reply);
    this.checkType(type, request, path);
    const sent = reply.filter(({ role }) => role === 'value');
    if (replyType !== type) this.require(sent, ['type'], ['header', 'reply']);
    this.checkType(replyType, sent, [...path, 'replyType']);
    return { type, replyType, operation, request, reply };
  }

  private fieldsOf(
    entries: FieldEntry[] = [],
    listPath: Path,
    direction: Direction,
    request: Field[],
  ): Field[] {
    const { file, charset } = this;
    const listed = entries.flatMap((entry, index) => this.expand(entry, [...listPath, index]));
    if (listed.splice(MAX_FIELDS).length > 0) {
      this.report(listPath, `has over ${MAX_FIELDS} fields`);
    }
    return listed.flatMap(({ entry, path }) => {
      const report = (problem: string, setting?: string) => {
        this.faulty.add(entry.name ?? entry.echo);
        this.report(setting ? [...path, setting] : path, problem);
      };
      if (entry.echo && this.faulty.has(entry.echo)) return [];
      const field = resolveField(entry, { file, charset, direction, request, report });
      if (field) this.paths.set(field, path);
      return field ?? [];
    });
  }

  private expand(entry: FieldEntry, path: Path): { entry: FieldEntry; path: Path }[] {
    const { group } = entry;
    if (group === undefined) return [{ entry, path }];
    const { groups = {} } = this.file;
    const members = Object.hasOwn(groups, group) ? groups[group]! : undefined;
    if (!members) this.report([...path, 'group'], `is ${group}, which is not among the groups`);
    else if (Object.keys(entry).length > 1) this.report(path, 'is a group, and takes no settings');
    else if (members.some((member) => member.group)) {
      this.report(['groups', group], 'holds a group');
    } else return members.map((entry, index) => ({ entry, path: ['groups', group, index] }));
    return [];
  }

  private require(fields: Field[], names: string[], path: Path): void {
    const has = (name: string) =>
      this.faulty.has(name) ||
      fields.some(
        (field) => field.name === name && field.source === name && field.role === 'value',
      );
    if (!names.some(has)) this.report(path, `needs a field with the name ${names.join(' or ')}`);
  }

  private checkOrder(fields: Field[]): void {
    const names = new Set<string>();
    for (const field of fields) {
      const path = this.paths.get(field)!;
      if (field.separator === '' && field !== fields.at(-1)) {
        this.report(path, 'runs until the end, but fields follow it');
      }
      if (field.role === 'constant' || field.role === 'filler') continue;
      if (names.has(field.name)) this.report(path, 'stands twice in one frame');
      names.add(field.name);
    }
  }

  /** A type must come back from its field as it was written. */
  private checkType(type: string, fields: Field[], path: Path): void {
    const field = fields.find(({ name }) => name === 'type');
    if (!field || this.faulty.has('type')) return;
    const { read, write } = fieldCodec(field, this.charset);
    try {
      if (/^[ -~]+$/.test(type) && read(write(type)) === type) return;
    } catch {
      // It is reported below.
    }
    this.report(path, `is not a value that the type field (${field.width} bytes) can hold`);
  }

  private checkEnvelope(profile: Profile): void {
    const { envelope, conversation, header, messages } = profile;
    const { parts, length } = envelope;
    const names = parts.map(({ name }) => name);
    if (names.includes('header')) {
      if ([...header.request, ...header.reply].some(({ separator }) => separator !== undefined)) {
        this.report(['header'], 'stands apart from the body, so its fields must have fixed widths');
      } else if (widthOf(header.reply) !== widthOf(header.request)) {
        this.report(
          ['header', 'reply'],
          `must take ${widthOf(header.request)} bytes, as the request's does`,
        );
      }
    }
    if (hasControlBytes(conversation) && !beginsClearly(profile)) {
      this.report(
        ['conversation'],
        'has control bytes, which could also be the first byte of a frame',
      );
    }

    const { maxContent } = envelopeOf(envelope);
    const end = length ? undefined : parts[names.indexOf('body') + 1]!;
    for (const { type, request, reply } of messages.values()) {
      const fixed = request.filter(({ separator }) => separator === undefined);
      for (const [direction, fields] of Object.entries({ request: fixed, reply })) {
        if (widthOf(fields) <= maxContent) continue;
        const problem = `may take ${widthOf(fields)} bytes, and the envelope holds ${maxContent}`;
        this.report(['messages', type, direction], problem);
      }
      for (const field of end ? [...request, ...reply] : []) {
        const { separator, bytes, pad, blank, words } = field;
        const fixedBytes = [separator, bytes, pad, blank, ...(words?.values() ?? [])].join('');
        if (isBinary(field) || fixedBytes.includes(end!.byte!)) {
          this.report(this.paths.get(field)!, `could hold ${end!.name}, which ends the frame`);
        }
      }
    }
  }
}

const isBinary = (field: Field | undefined) =>
  field?.role === 'value' && (field.bcd || field.format === 'hex');

/** Whether a frame's first byte can never be taken for a control byte. */
function beginsClearly({ envelope, header }: Profile): boolean {
  const { name, byte } = envelope.parts[0]!;
  if (byte) return !CONTROL_BYTES.includes(byte);
  return name === 'length' ? envelope.length?.encoding === 'ascii' : !isBinary(header.request[0]);
}

function conversationOf({ conversation: given = {} }: ProfileFile): Conversation {
  return {
    oneRequest: given.requests === 'one',
    greeting: given.greeting ? ENQ : '',
    acknowledge: given.acknowledge ?? false,
    replyAcks: given.replyAcks ?? 0,
    tries: given.tries ?? 3,
    ackSeconds: given.ackSeconds ?? 3,
    farewell: given.farewell ? EOT : '',
    echoKeepAlives: given.keepAlive !== 'ignore',
  };
}

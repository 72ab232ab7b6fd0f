/**
 * `ascii` and `text` are padded with spaces on the right, and `text` is in the profile's charset.
 * `number` is padded with zeros on the left. `time` is yyyyMMddHHmmss in UTC.
 */
export type FieldType = 'ascii' | 'text' | 'number' | 'time';

export interface Field {
  name: string;
  type: FieldType;
  /** In bytes. */
  width: number;
}

export type Operation =
  | 'signOn'
  | 'echo'
  | 'create'
  | 'lookUp'
  | 'lookUpOrder'
  | 'wait'
  | 'confirm'
  | 'cancel'
  | 'refund';

export interface Message {
  operation: Operation;
  request: Field[];
  reply: Field[];
}

/** A terminal's frame layout, as data. */
export interface Profile {
  /** ASCII digits that count the bytes after them. */
  lengthDigits: number;
  charset: string;
  /** Begins every request, with `type` and `posId` among it, and is echoed in the reply. */
  header: Field[];
  /** Follows the echo in every reply. */
  replyHeader: Field[];
  messages: Record<string, Message>;
}

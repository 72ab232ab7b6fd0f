// Frames are handled as latin1 strings, one character to a byte, which V8 slices and joins cheaply.

// prettier-ignore
const CONTROL_NAMES = [
  'NUL', 'SOH', 'STX', 'ETX', 'EOT', 'ENQ', 'ACK', 'BEL', 'BS', 'HT', 'LF', 'VT', 'FF', 'CR', 'SO', 'SI',
  'DLE', 'DC1', 'DC2', 'DC3', 'DC4', 'NAK', 'SYN', 'ETB', 'CAN', 'EM', 'SUB', 'ESC', 'FS', 'GS', 'RS', 'US',
];

export const EOT = '\x04';
export const ENQ = '\x05';
export const ACK = '\x06';
export const NAK = '\x15';
/** Those that may stand between frames. */
export const CONTROL_BYTES = [EOT, ENQ, ACK, NAK];

/** A byte as a profile writes it: `STX`, `SPACE`, `0x1C`, or one ASCII character. */
export function parseByte(text: string): string | undefined {
  if (/^[ -~]$/.test(text)) return text;
  if (/^0x[\da-f]{2}$/i.test(text)) return String.fromCharCode(Number(text));
  const name = text.toUpperCase();
  if (name === 'SPACE') return ' ';
  const code = CONTROL_NAMES.indexOf(name);
  return code < 0 ? undefined : String.fromCharCode(code);
}

// Making a buffer costs more than converting a field, so fields share this one.
const scratch = Buffer.alloc(256);

function convert(text: string, from: BufferEncoding, to: BufferEncoding): string {
  const buffer = text.length <= scratch.length ? scratch : Buffer.allocUnsafe(text.length);
  return buffer.toString(to, 0, buffer.write(text, from));
}

export const toHex = (bytes: string) => convert(bytes, 'latin1', 'hex');
export const fromHex = (hex: string) => convert(hex, 'hex', 'latin1');

/** Printable ASCII as it is, and other bytes as `<STX>` or `<8C>`. */
export const showBytes = (bytes: string) =>
  bytes.replace(/[^ -~]/g, (byte) => {
    return `<${CONTROL_NAMES[byte.charCodeAt(0)] ?? toHex(byte).toUpperCase()}>`;
  });

/** A peer's text must not be able to steer the screen or start a line of its own. */
export const printable = (text: string) =>
  text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (character) => {
    return `\\u{${character.codePointAt(0)!.toString(16)}}`;
  });

import { Buffer } from 'buffer';
import { chunkBytes, utility } from './host.ts';

export function bytesOf(data: ArrayBufferLike | ArrayBufferView): Buffer {
  return ArrayBuffer.isView(data) ? Buffer.from(data.buffer, data.byteOffset, data.byteLength) : Buffer.from(data);
}

export class TextEncoder {
  readonly encoding = 'utf-8';

  encode(text: unknown = ''): Uint8Array {
    return new Uint8Array(Buffer.from(String(text)));
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    const bytes = Buffer.from(text.slice(0, target.length + 1));
    let written = Math.min(bytes.length, target.length);
    // A character that does not fit whole is left out.
    while (((bytes[written] ?? 0) & 0xc0) === 0x80) written--;
    target.set(bytes.subarray(0, written));
    return { read: bytes.toString('utf8', 0, written).length, written };
  }
}

let lastDecoderId = 0;

/** Node's own decoder does the work, so all of Node's encodings are supported. */
export class TextDecoder {
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  readonly #id = ++lastDecoderId;

  constructor(label = 'utf-8', { fatal = false, ignoreBOM = false } = {}) {
    this.encoding = utility({ op: 'openDecoder', label, fatal, ignoreBOM });
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  decode(data: ArrayBufferLike | ArrayBufferView = new Uint8Array(), { stream = false } = {}): string {
    const { encoding, fatal, ignoreBOM } = this;
    const bytes = bytesOf(data);

    let text = '';
    for (let start = 0; start === 0 || start < bytes.length; start += chunkBytes) {
      const base64 = bytes.toString('base64', start, start + chunkBytes);
      const hasMore = stream || start + chunkBytes < bytes.length;
      text += utility({ op: 'decode', id: this.#id, encoding, fatal, ignoreBOM, base64, stream: hasMore });
    }
    return text;
  }
}

function invalidCharacter(): Error {
  return Object.assign(new Error('Invalid character'), { name: 'InvalidCharacterError' });
}

export function btoa(data: unknown): string {
  if (/[\u0100-\uffff]/.test(String(data))) throw invalidCharacter();
  return Buffer.from(String(data), 'latin1').toString('base64');
}

export function atob(data: unknown): string {
  const digits = String(data).replace(/[\t\n\f\r ]|={1,2}\s*$/g, '');
  if (/[^A-Za-z0-9+/]/.test(digits) || digits.length % 4 === 1) throw invalidCharacter();
  return Buffer.from(digits, 'base64').toString('latin1');
}

/** The `buffer` package lacks this encoding, which tokens and JWTs use. Its base64 decoder accepts both alphabets. */
export function addBase64Url(): void {
  const prototype = Buffer.prototype as Buffer;
  const toString = prototype.toString;
  const from = Buffer.from as (...args: unknown[]) => Buffer;
  prototype.toString = function (this: Buffer, encoding?: BufferEncoding, start?: number, end?: number): string {
    if (encoding !== 'base64url') return toString.call(this, encoding, start, end);
    return toString.call(this, 'base64', start, end).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
  };
  Buffer.from = ((value: unknown, encoding: unknown, length: unknown) =>
    from(value, encoding === 'base64url' ? 'base64' : encoding, length)) as typeof Buffer.from;
}

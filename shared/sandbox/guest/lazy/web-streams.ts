import { Deflate, Gunzip, Gzip, Inflate, Unzlib, Zlib } from 'fflate';
import { TransformStream, type ReadableStream, type WritableStream } from 'web-streams-polyfill';
import { bytesOf } from '../text.ts';

export * from 'web-streams-polyfill';

type Bytes = ArrayBuffer | ArrayBufferView;

/** A stream that turns each chunk into any number of others. `convert` gets no chunk at the end. */
class ConvertingStream<In, Out extends { length: number }> {
  readonly readable: ReadableStream<Out>;
  readonly writable: WritableStream<In>;

  constructor(convert: (chunk?: In) => Out[]) {
    const pass = (parts: Out[], controller: { enqueue(part: Out): void }): void => {
      for (const part of parts) if (part.length > 0) controller.enqueue(part);
    };
    const { readable, writable } = new TransformStream<In, Out>({
      transform: (chunk, controller) => pass(convert(chunk), controller),
      flush: (controller) => pass(convert(), controller),
    });
    this.readable = readable;
    this.writable = writable;
  }
}

export class TextEncoderStream extends ConvertingStream<string, Uint8Array> {
  readonly encoding = 'utf-8';

  constructor() {
    // A chunk may end in the first half of a character.
    let held = '';
    super((chunk) => {
      const text = held + (chunk ?? '');
      held = chunk !== undefined && /[\ud800-\udbff]$/.test(text) ? text.slice(-1) : '';
      return [new TextEncoder().encode(text.slice(0, text.length - held.length))];
    });
  }
}

export class TextDecoderStream extends ConvertingStream<Uint8Array, string> {
  readonly encoding: string;

  constructor(label?: string, options?: { fatal?: boolean; ignoreBOM?: boolean }) {
    const decoder = new TextDecoder(label, options);
    super((chunk) => [decoder.decode(chunk, { stream: chunk !== undefined })]);
    this.encoding = decoder.encoding;
  }
}

const codecs = new Map([
  ['gzip', { compress: Gzip, decompress: Gunzip }],
  ['deflate', { compress: Zlib, decompress: Unzlib }],
  ['deflate-raw', { compress: Deflate, decompress: Inflate }],
]);

function converter(format: string, direction: 'compress' | 'decompress'): (chunk?: Bytes) => Uint8Array[] {
  const Codec = codecs.get(format)?.[direction];
  if (!Codec) throw new TypeError(`The format must be gzip, deflate or deflate-raw, but is ${format}.`);
  const parts: Uint8Array[] = [];
  const codec = new Codec();
  codec.ondata = (part: Uint8Array) => void parts.push(part);
  return (chunk) => {
    codec.push(new Uint8Array(chunk ? bytesOf(chunk) : []), chunk === undefined);
    return parts.splice(0);
  };
}

export class CompressionStream extends ConvertingStream<Bytes, Uint8Array> {
  constructor(format: string) {
    super(converter(format, 'compress'));
  }
}

export class DecompressionStream extends ConvertingStream<Bytes, Uint8Array> {
  constructor(format: string) {
    super(converter(format, 'decompress'));
  }
}

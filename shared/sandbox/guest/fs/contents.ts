// Reads and writes whole files, in chunks that fit in a message.
import { Buffer } from 'buffer';
import { chunkBytes } from '../host.ts';
import { bytesOf } from '../text.ts';
import { callHost, fileError, invalidArgument, pathOf, type PathLike } from './calls.ts';

export type Options<Rest = object> =
  BufferEncoding | ({ encoding?: BufferEncoding | null; flag?: string } & Rest) | null;
type Data = string | ArrayBufferView;

export function optionsOf<Rest>(
  options?: Options<Rest>,
): { encoding?: BufferEncoding | null; flag?: string } & Partial<Rest> {
  return (typeof options === 'string' ? { encoding: options } : (options ?? {})) as Partial<Rest> & object;
}

export function readChunk(path: string, offset: number, length = chunkBytes): Buffer {
  return Buffer.from(callHost('open', { op: 'read', path, offset, length }), 'base64');
}

export function readFile(file: PathLike, options?: Options): Buffer | string {
  const path = pathOf(file);
  const chunks = [readChunk(path, 0)];
  while (chunks.at(-1)?.length === chunkBytes) chunks.push(readChunk(path, chunks.length * chunkBytes));
  const { encoding } = optionsOf(options);
  const bytes = Buffer.concat(chunks);
  // Unlike Node, this strips the BOM that Windows programs write, because it would make JSON.parse fail.
  return encoding ? bytes.toString(encoding).replace(/^\uFEFF/, '') : bytes;
}

export function writeFile(file: PathLike, data: Data, options?: Options): void {
  const path = pathOf(file);
  const { encoding, flag = 'w' } = optionsOf(options);
  if (typeof data !== 'string' && !ArrayBuffer.isView(data)) {
    throw invalidArgument(`The "data" argument must be a string, a Buffer or a typed array. Received ${typeof data}`);
  }
  if (!/^[wa]x?\+?$/.test(flag)) throw fileError('EINVAL', 'open', path, { hint: 'the flag must be w, wx, a or ax' });
  const bytes = typeof data === 'string' ? Buffer.from(data, encoding ?? 'utf8') : bytesOf(data);
  const firstMode = flag.includes('x') ? 'create' : flag.startsWith('a') ? 'append' : 'replace';
  for (let start = 0; start === 0 || start < bytes.length; start += chunkBytes) {
    const base64 = bytes.toString('base64', start, start + chunkBytes);
    callHost('open', { op: 'write', path, base64, mode: start === 0 ? firstMode : 'append' });
  }
}

export function appendFile(file: PathLike, data: Data, options?: Options): void {
  writeFile(file, data, { flag: 'a', ...optionsOf(options) });
}

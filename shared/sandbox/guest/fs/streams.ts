import type { Buffer } from 'buffer';
import type { Readable, Writable } from 'stream';
import { chunkBytes } from '../host.ts';
import { library } from '../libraries.ts';
import { pathOf, type PathLike } from './calls.ts';
import { optionsOf, readChunk, writeFile, type Options } from './contents.ts';

export function createReadStream(file: PathLike, options?: Options<{ start: number; end: number }>): Readable {
  const path = pathOf(file);
  const { encoding, start = 0, end = Infinity } = optionsOf(options);
  let offset = start;
  const stream = new (library('stream').Readable)({
    encoding: encoding ?? undefined,
    read() {
      const chunk = readChunk(path, offset, Math.min(chunkBytes, end + 1 - offset));
      offset += chunk.length;
      this.push(chunk.length > 0 ? chunk : null);
    },
  });
  // Playwright uses `path` as the file name of a multipart field.
  return Object.assign(stream, { path });
}

export function createWriteStream(file: PathLike, options?: Options<{ flags: string }>): Writable {
  const path = pathOf(file);
  const { encoding, flags: flag = 'w' } = optionsOf(options);
  const attempt = (done: (error?: Error) => void, work: () => void): void => {
    try {
      work();
    } catch (error) {
      done(error as Error);
      return;
    }
    done();
  };
  const stream = new (library('stream').Writable)({
    defaultEncoding: encoding ?? undefined,
    construct: (done) => attempt(done, () => writeFile(path, '', { flag })),
    write: (chunk: Buffer, _encoding, done) => attempt(done, () => writeFile(path, chunk, { flag: 'a' })),
  });
  return Object.assign(stream, { path });
}

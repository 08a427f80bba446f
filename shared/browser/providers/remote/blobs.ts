// Reads a file that a page has made itself. It has no response to take.
import type { BrowserContext, JSHandle } from 'playwright-core';
import { within } from '../../../core/async.ts';
import { ignore } from '../../../core/errors.ts';
import { MB } from '../../../core/limits.ts';

/** Runs in each page. A page often revokes a blob's address as it starts the download, which is before we can read it. */
export function keepBlobs(): void {
  const blobs = new Map<string, unknown>();
  if (!Reflect.defineProperty(window, Symbol.for('blobs'), { value: blobs })) return;
  /* eslint-disable @typescript-eslint/unbound-method -- Both are static, and a proxy keeps how they look to the page. */
  URL.createObjectURL = new Proxy(URL.createObjectURL, {
    apply(create, _this, [blob]: [Blob]) {
      const url = create(blob);
      blobs.set(url, blob);
      return url;
    },
  });
  URL.revokeObjectURL = new Proxy(URL.revokeObjectURL, {
    apply(revoke, _this, [url]: [string]) {
      setTimeout(() => blobs.delete(url), 30_000);
      revoke(url);
    },
  });
  /* eslint-enable @typescript-eslint/unbound-method */
}

/** The frame that made a blob need not be the one that downloads it. */
export async function findBlob(
  context: BrowserContext,
  url: string,
): Promise<{ size: number; chunks: AsyncIterable<Buffer> } | undefined> {
  const frames = context.pages().flatMap((page) => page.frames());
  const found = frames.map(async (frame) => {
    const blob = await frame.evaluateHandle((wanted) => {
      return (Reflect.get(window, Symbol.for('blobs')) as Map<string, Blob>).get(wanted) as Blob;
    }, url);
    return { blob, size: await blob.evaluate(({ size }) => size) };
  });
  const { blob, size = 0 } = (await within(10_000, Promise.any(found)).catch(ignore)) ?? {};
  if (!blob) return undefined;
  async function* chunks(handle: JSHandle<Blob>): AsyncGenerator<Buffer> {
    await using held = handle;
    for (let start = 0; start < size; start += MB) {
      const text = await held.evaluate(readSlice, [start, start + MB]);
      yield Buffer.from(text.slice(text.indexOf(',') + 1), 'base64');
    }
  }
  return { size, chunks: chunks(blob) };
}

/** Runs in the page. */
function readSlice(blob: Blob, range: number[]): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error('The blob could not be read.'));
    reader.readAsDataURL(blob.slice(...range));
  });
}

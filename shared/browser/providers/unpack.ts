// The unpacking in @sparticuz/chromium is not safe for two processes at once, and hard-codes paths under /tmp.
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createBrotliDecompress } from 'node:zlib';

// Each chunk waits for a turn of the main thread. Large ones keep the unpacking going while that thread loads code.
const chunkBytes = 1 << 26;
const inProgress = new Map<string, Promise<string>>();

/** Returns the folder under `cache` that holds the packaged Chromium with its libraries and fonts. */
export function unpackChromium(cache: string): Promise<string> {
  const folder = inProgress.get(cache) ?? unpack(cache).finally(() => inProgress.delete(cache));
  inProgress.set(cache, folder);
  return folder;
}

async function unpack(cache: string): Promise<string> {
  const root = path.join(createRequire(import.meta.url).resolve('@sparticuz/chromium'), '../..');
  const { version } = JSON.parse(await fs.readFile(path.join(root, 'package.json'), 'utf8')) as { version: string };
  const target = path.join(cache, `chromium-${version}`);
  if (existsSync(target)) return target;

  await fs.mkdir(cache, { recursive: true, mode: 0o700 });
  await removeStaleStagingFolders(cache);
  const staging = await fs.mkdtemp(path.join(cache, 'unpacking-'));
  const inflate = (archive: string, destination: Writable, chunkSize = 1 << 21): Promise<void> =>
    pipeline(
      createReadStream(path.join(root, 'bin', archive), { highWaterMark: chunkSize / 2 }),
      createBrotliDecompress({ chunkSize }),
      destination,
    );
  const parts = [
    inflate('chromium.br', createWriteStream(path.join(staging, 'chromium'), { mode: 0o700 }), chunkBytes),
    import('modern-tar/fs').then(async ({ unpackTar }) => {
      for (const archive of ['swiftshader', 'al2023', 'fonts']) await inflate(`${archive}.tar.br`, unpackTar(staging));
    }),
  ];
  try {
    await Promise.all(parts);
    await fs.rename(staging, target);
  } catch (error) {
    await Promise.allSettled(parts);
    await fs.rm(staging, { recursive: true, force: true });
    const anotherProcessWasFirst = existsSync(target);
    if (!anotherProcessWasFirst) throw error;
  }
  return target;
}

async function removeStaleStagingFolders(cache: string): Promise<void> {
  const anHourAgo = Date.now() - 3_600_000;
  for (const name of (await fs.readdir(cache)).filter((name) => name.startsWith('unpacking-'))) {
    const { mtimeMs } = await fs.stat(path.join(cache, name)).catch(() => ({ mtimeMs: Infinity }));
    if (mtimeMs < anHourAgo) await fs.rm(path.join(cache, name), { recursive: true, force: true });
  }
}

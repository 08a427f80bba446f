import fs from 'node:fs';
import path from 'node:path';
import { InputError } from '../../core/errors.ts';
import { localUpload } from '../../runs/artifacts/uploads.ts';
import type { Objects } from '../../runs/service.ts';
import type { Home } from './home.ts';

/** Returns a value that changes with a file's content, without reading the file. */
export function etagOf({ size, mtimeMs }: fs.Stats): string {
  return `local-${size}-${mtimeMs}`;
}

/** The data folder stands in for the stack's bucket. */
export function localObjects({ folder, storage }: Home): Objects {
  const refuse = (bucket: string | undefined): never => {
    throw new InputError(
      `Only a stack can read the bucket ${bucket}. Use --stack, or give the files to "run --upload".`,
    );
  };
  return {
    list: async ({ bucket }) => refuse(bucket),
    async find(bucket, key, etag) {
      if (bucket !== undefined) refuse(bucket);
      const file = path.join(folder, key);
      const isUnsafe = key.split(/[/\\]/).includes('..') || key.includes('\0');
      const stats = isUnsafe ? undefined : fs.lstatSync(file, { throwIfNoEntry: false });
      // A replayed event has an ETag from S3, which cannot be compared with a local file.
      const isMatch = stats?.isFile() && (!etag?.startsWith('local-') || etag === etagOf(stats));
      return isMatch ? localUpload(storage.blobs, file) : undefined;
    },
  };
}

import { inParallel } from '../../core/async.ts';
import { asError } from '../../core/errors.ts';
import type { RunStore } from '../../storage/run-store.ts';
import type { RetryPolicy } from './clients.ts';
import { bucketBlobs } from './stores.ts';

const ifEncrypted = 'If it is encrypted with KMS, the writer needs kms:GenerateDataKey and kms:Decrypt on its key.';

/** `ifDenied` is the remedy for a bucket that the caller may not write to. */
export async function deliverToBucket(
  retries: RetryPolicy,
  store: RunStore,
  { bucket, prefix }: { bucket: string; prefix: string },
  ifDenied: string,
): Promise<void> {
  const [downloads, target] = [store.folder('downloads'), bucketBlobs(retries, bucket)];
  const files = [...(await downloads.everything())].filter(([, { kind }]) => kind === 'file');
  try {
    await inParallel(files, async ([path, entry]) => target.put(prefix + path.slice(1), await downloads.open(entry)));
  } catch (cause) {
    const { name } = asError(cause);
    if (name === 'NoSuchBucket') throw new Error(`There is no bucket ${bucket}.`, { cause });
    throw name.startsWith('AccessDenied')
      ? new Error(`Writing to the bucket ${bucket} was denied. ${ifDenied} ${ifEncrypted}`, { cause })
      : cause;
  }
}

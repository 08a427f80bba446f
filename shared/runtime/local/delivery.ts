import path from 'node:path';
import { copyDownloads } from '../../runs/artifacts/copy-downloads.ts';
import type { RunStore } from '../../storage/run-store.ts';
import type { Destination } from '../../workflow/model/destination.ts';
import { localRunOptionsOf } from './run-options.ts';

/** A folder is resolved against the workflow's folder. A bucket is written with the user's AWS credentials. */
export async function deliverLocally(store: RunStore, destination: Destination): Promise<void> {
  if ('folder' in destination) {
    const { folder = '.' } = await localRunOptionsOf(store);
    return copyDownloads(store, path.resolve(folder, destination.folder));
  }
  const [{ deliverToBucket }, { shortRetries }] = await Promise.all([
    import('../aws/delivery.ts'),
    import('../aws/clients.ts'),
  ]);
  return deliverToBucket(shortRetries, store, destination, 'Check that your AWS credentials allow writing to it.');
}

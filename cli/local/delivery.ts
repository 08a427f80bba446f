import path from 'node:path';
import type { RunStore } from '../../shared/storage/run-store.ts';
import type { Destination } from '../../shared/workflow/destination.ts';
import { copyDownloads } from '../out-folder.ts';
import { rememberedOf } from './remembered.ts';

/** A folder is named from the workflow's own. A bucket takes the user's AWS credentials. */
export async function deliverFromHere(store: RunStore, destination: Destination): Promise<void> {
  if ('folder' in destination) {
    const { folder = '.' } = await rememberedOf(store);
    return copyDownloads(store, path.resolve(folder, destination.folder));
  }
  const [{ deliverToBucket }, { fromATerminal }] = await Promise.all([
    import('../../shared/aws/delivery.ts'),
    import('../../shared/aws/clients.ts'),
  ]);
  return deliverToBucket(fromATerminal, store, destination, 'See that your AWS credentials may write to it.');
}

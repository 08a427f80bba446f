import { ConflictError } from '../../core/errors.ts';
import type { Cipher } from '../../credentials/cipher.ts';
import type { RunItem, RunRequest } from '../../storage/run-items.ts';
import type { RunStore } from '../../storage/run-store.ts';

export function writeRequest(store: RunStore, cipher: Cipher, request: RunRequest): Promise<RunItem['request']> {
  return store.values.write(cipher.seal(request, `the request of run ${store.id}`));
}

export async function readRequest(
  store: RunStore,
  cipher: Cipher,
  { request, keptUntil = Infinity }: RunItem,
): Promise<RunRequest> {
  if (!request || keptUntil < Date.now()) {
    throw new ConflictError(
      `The state of run ${store.id} was kept for 24 hours after its end, and is gone. Start a new run.`,
    );
  }
  return cipher.open(await store.values.read(request), `the request of run ${store.id}`);
}

import type { RunItem, RunRequest } from '../../contract/stored-run.ts';
import type { Cipher } from '../../core/cipher.ts';
import { ConflictError } from '../../core/errors.ts';
import type { RunStore } from '../../storage/run-store.ts';

export function writeRequest(store: RunStore, cipher: Cipher, request: RunRequest): Promise<RunItem['request']> {
  return store.values.write(cipher.seal(request, store.sealedAs.request));
}

export async function readRequest(store: RunStore, cipher: Cipher, run: RunItem): Promise<RunRequest> {
  if (!run.request || (run.keptUntil ?? Infinity) < store.clock.now()) {
    throw new ConflictError(
      `The state of run ${store.id} was kept for 24 hours after its end, and is gone. Start a new run.`,
    );
  }
  return cipher.open(await store.values.read(run.request), store.sealedAs.request);
}

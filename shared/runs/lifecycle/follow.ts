import { setTimeout as sleep } from 'node:timers/promises';
import type { RunEvent } from '../../contract/events.ts';
import { hasEnded } from '../../contract/stored-run.ts';
import type { RunStore } from '../../storage/run-store.ts';
import type { Runtime } from '../runtime.ts';

const pollsPerAbandonedCheck = 10;

/** Yields the events after `seq` as they are stored, until `isOver` is true or the run is abandoned. */
export async function* followEvents(
  runtime: Runtime,
  store: RunStore,
  seq: number,
  signal?: AbortSignal,
  isOver = hasEnded,
): AsyncGenerator<RunEvent> {
  // A run briefly has no holder at its start and its end, so it must look abandoned twice in a row.
  for (let polls = 1, timesAbandoned = 0; timesAbandoned < 2; polls++, await sleep(runtime.pollMs)) {
    const wasOver = isOver(await store.run());
    for await (const event of store.events.after(seq)) {
      seq = event.seq;
      yield event;
    }
    if (wasOver || signal?.aborted) return;
    if (polls % pollsPerAbandonedCheck === 0)
      timesAbandoned = (await runtime.isAbandoned(store)) ? timesAbandoned + 1 : 0;
  }
}

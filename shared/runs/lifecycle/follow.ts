import { setTimeout as sleep } from 'node:timers/promises';
import type { RunEvent } from '../../contract/events.ts';
import { hasEnded } from '../../contract/stored-run.ts';
import type { RunStore } from '../../storage/run-store.ts';
import type { Runtime } from '../runtime.ts';

const pollsPerAbandonedCheck = 10;

/** The events after `seq`, as they come, until the run is over or is found abandoned. */
export async function* followEvents(
  runtime: Runtime,
  store: RunStore,
  seq: number,
  signal?: AbortSignal,
  isOver = hasEnded,
): AsyncGenerator<RunEvent> {
  // A run is in nobody's hands for a moment at its start and its end, so it must be found so twice.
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

import { setTimeout as sleep } from 'node:timers/promises';
import { isHeld } from '../engine/lease.ts';
import type { Services } from '../engine/services.ts';
import type { RunEvent } from '../storage/events.ts';
import type { RunStore } from '../storage/run-store.ts';
import { hasEnded } from './record.ts';

const pollMs = 100;

/** True for an open run that no process is running. It waits for `resume` or `cancel`. */
export async function isAbandoned({ processes }: Services, store: RunStore): Promise<boolean> {
  return !isHeld(await store.flow(), processes) && !hasEnded(await store.run());
}

/** The events after `seq`, as they come, until the run ends or its process is found dead. */
export async function* followEvents(services: Services, store: RunStore, seq: number): AsyncGenerator<RunEvent> {
  // A new run has no holder for a moment.
  const patience = 10;
  for (let abandonedPolls = 0; abandonedPolls < patience; await sleep(pollMs)) {
    const wasOver = hasEnded(await store.run());
    for await (const event of store.events.after(seq)) {
      seq = event.seq;
      yield event;
    }
    if (wasOver) return;
    abandonedPolls = (await isAbandoned(services, store)) ? abandonedPolls + 1 : 0;
  }
}

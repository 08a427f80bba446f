import { randomUUID } from 'node:crypto';
import { newFlowAt } from '../../shared/engine/state/transitions.ts';
import { RunStore } from '../../shared/storage/run-store.ts';

/** Stores a run that has ended, and runs nothing. It is for tests of lists. */
export function storeRun(storage, { id = randomUUID(), createdAt, ...fields }, inputs = {}) {
  const shown = { json: JSON.stringify({ inputs, message: null }) };
  const run = {
    id,
    version: 'none',
    status: 'completed',
    createdAt,
    endedAt: createdAt,
    shown,
    rootAgent: 'main',
    ...fields,
  };
  return new RunStore(storage, id).create(run, newFlowAt('main'));
}

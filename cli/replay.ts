import { InputError } from '../shared/core/errors.ts';
import { isObject, type JsonObject } from '../shared/core/json.ts';
import { fire, isFor, type Starter } from '../shared/runs/queue/fire-trigger.ts';
import type { RunStore } from '../shared/storage/run-store.ts';
import type { Bundle } from '../shared/workflow/bundle/bundle.ts';
import { readStoredWorkflow } from '../shared/workflow/parse/read-workflow.ts';
import { readDocument } from './read-document.ts';
import { warn } from './terminal.ts';

/** Gives an event to the first trigger that takes it, enabled or not. Undefined if that starts no run. */
export async function replay(starter: Starter, bundle: Bundle, file: string): Promise<RunStore | undefined> {
  const written = readDocument('event', file).value as JsonObject;
  // What the function `trigger` gets, and so the dead-letter queue, has the event inside.
  const event: JsonObject = typeof written.trigger === 'string' && isObject(written.event) ? written.event : written;
  const takers = readStoredWorkflow(bundle).triggers.filter((trigger) => isFor(trigger, event));
  const trigger = takers.find(({ id }) => id === written.trigger) ?? takers[0];
  if (!trigger)
    throw new InputError(
      `No trigger of ${bundle.name} takes the event in ${file}. Compare it with the workflow's triggers.`,
    );
  const fired = await fire(starter, bundle, trigger, event);
  if (typeof fired !== 'string') return fired;
  warn(`The trigger started no run. ${fired}`);
  return undefined;
}

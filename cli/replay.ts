import { InputError } from '../shared/core/errors.ts';
import { isObject, type JsonObject } from '../shared/core/json.ts';
import { fireTrigger, matchesTrigger, type TriggerService } from '../shared/runs/queue/fire-trigger.ts';
import type { RunStore } from '../shared/storage/run-store.ts';
import type { Bundle } from '../shared/workflow/bundle/bundle.ts';
import { readStoredWorkflow } from '../shared/workflow/parse/read-workflow.ts';
import { readDocument } from './read-document.ts';
import { warn } from './terminal.ts';

/** Fires the first trigger that matches the event, even a disabled one. Returns undefined if no run starts. */
export async function replay(starter: TriggerService, bundle: Bundle, file: string): Promise<RunStore | undefined> {
  const written = readDocument('event', file).value as JsonObject;
  // A message from the dead-letter queue is the `trigger` function's payload, which wraps the event.
  const event: JsonObject = typeof written.trigger === 'string' && isObject(written.event) ? written.event : written;
  const matching = readStoredWorkflow(bundle).triggers.filter((trigger) => matchesTrigger(trigger, event));
  const trigger = matching.find(({ id }) => id === written.trigger) ?? matching[0];
  if (!trigger)
    throw new InputError(
      `No trigger of ${bundle.name} matches the event in ${file}. Compare it with the workflow's triggers.`,
    );
  const fired = await fireTrigger(starter, bundle, trigger, event);
  if (typeof fired !== 'string') return fired;
  warn(`The trigger started no run. ${fired}`);
  return undefined;
}

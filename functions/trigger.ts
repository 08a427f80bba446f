import { fireTrigger } from '../shared/runs/queue/fire-trigger.ts';
import type { TriggerPayload } from '../shared/runtime/aws/machine-state.ts';
import { readStoredWorkflow } from '../shared/workflow/parse/read-workflow.ts';
import { logger, withLogging } from './observability.ts';
import { stack } from './own-stack.ts';

/** Lambda tries an event three times, and then puts it in the dead-letter queue. */
export const handler = withLogging(
  async ({ workflow, trigger: id, event }: TriggerPayload): Promise<{ run: string | null }> => {
    const bundle = await stack.bundleOf(decodeURIComponent(workflow));
    logger.appendKeys({ workflow: bundle.name, trigger: id });
    const trigger = readStoredWorkflow(bundle).triggers.find((each) => each.id === id);
    if (!trigger)
      throw new Error(
        `The workflow ${bundle.name} no longer has this trigger. Replay the event with "stepwright trigger".`,
      );
    const fired = await fireTrigger(stack, bundle, trigger, event);
    if (typeof fired === 'string') logger.info('The trigger started no run.', { why: fired });
    else logger.info('The trigger started a run, or found the one that it had started.', { run: fired.id });
    return { run: typeof fired === 'string' ? null : fired.id };
  },
);

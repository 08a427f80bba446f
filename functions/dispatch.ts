import { systemClock } from '../shared/core/clock.ts';
import { longRetries } from '../shared/runtime/aws/clients.ts';
import { awaitAnswer, dispatch, WakeQueue } from '../shared/runtime/aws/dispatch.ts';
import { setting } from '../shared/runtime/aws/function-settings.ts';
import type { Task } from '../shared/runtime/aws/machine-state.ts';
import { tableRecords } from '../shared/runtime/aws/stores.ts';
import { logger, withLogging } from './observability.ts';

const records = tableRecords(longRetries, setting('table'));
const queue = new WakeQueue(longRetries, setting('queue'));

export const handler = withLogging(async (task: Task): Promise<void> => {
  const { run, flow, seq } = task.state;
  logger.appendKeys({ run, flow, seq });
  if (task.isAsking) await awaitAnswer(records, task);
  else if (await dispatch({ records, clock: systemClock }, queue, task)) logger.info('Woke a runner.');
});

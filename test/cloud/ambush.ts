// Lets a test lie in wait for one run's calls, while other runs go on beside it.
import { randomUUID } from 'node:crypto';
import { requestOf } from '../support/runs.ts';
import { executionOf } from './account.ts';

export const runOf = (event) => event?.Records && JSON.parse(event.Records[0].body).run;
export const writes = (call, field) => call.action === 'UpdateItem' && writtenBy(call).includes(field);
const writtenBy = ({ input }) =>
  input.UpdateExpression.match(/#\w+/g).map((name) => input.ExpressionAttributeNames[name]);

/** A run that has not started yet. */
export function planRun({ cloud, scenes, stack }, workflow, ...held) {
  const [id, scene] = [randomUUID(), scenes.scene(...held)];
  const isOurs = (call) => runOf(call.worker?.event) === id || call.bytes.includes(id);
  const intercept = (interceptor) => cloud.intercept((call, pass) => (isOurs(call) ? interceptor(call, pass) : pass()));
  return {
    ...scene,
    id,
    intercept,
    start: async () => stack.start(await stack.bundleOf(workflow), { ...requestOf(scene), id }),
    runner: () => cloud.lambda.workers.find(({ event }) => runOf(event) === id),
    history: () => cloud.historyOf(executionOf(stack, workflow, id)),
    /** Holds back the next call that `matches`. Its `send()` gives it to AWS, and its `answer()` gives the caller the reply. */
    hold: (matches) =>
      new Promise((resolve) => {
        const undo = intercept((call, pass) => {
          if (!matches(call)) return pass();
          undo();
          return new Promise((answer) => {
            let reply;
            const send = () => (reply ??= pass());
            resolve({ ...call, send, answer: async () => answer(await send()) });
          });
        });
      }),
  };
}

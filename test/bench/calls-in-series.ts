// Counts the AWS calls that a warm runner's tasks wait for, one after another, as they reach the offline cloud.
import { setTimeout as sleep } from 'node:timers/promises';

/** Without this, one of two calls that were made together could end before the other has arrived. */
const latencyMs = 40;

const partitionOf = ({ input }) => (input.Item ?? input.Key)?.pk.S.split('#')[0];

/**
 * Notes the calls of `dispatch` and the runner, task by task. A task's calls end with its reply to the machine.
 * Call `visit(page)` for each request that the site gets. The run must make `visits` of them.
 * `isAside(call)` names the calls that no step is said to wait for. They are held until the next request, so the run
 * would hang if one did.
 */
export function watchCalls(cloud, visits, isAside) {
  const tasks = [{ calls: [] }];
  let [seen, visited, lastToken] = [0, Promise.withResolvers(), undefined];
  const undo = cloud.intercept(async (call, pass) => {
    if (!/_(dispatch|runner)$/.test(call.worker?.config.FunctionName)) return pass();
    if (isAside(call, partitionOf(call))) return seen > 0 && seen < visits - 1 ? visited.promise.then(pass) : pass();

    const [task, from] = [tasks.at(-1), performance.now()];
    if (call.action === 'SendTaskSuccess') tasks.push({ calls: [] });
    await sleep(latencyMs);
    const reply = await pass();
    // Of the looks at the mailbox, only the one that finds the task is on the path.
    const token = call.action === 'GetItem' && JSON.parse(reply.body).Item?.token?.S;
    const isIdle = call.action === 'SendTaskHeartbeat' || (token && token === lastToken);
    lastToken = token || lastToken;
    const name = [call.action, partitionOf(call)].join(' ').trim();
    // That look depends on the write of `dispatch`, even if it set out first.
    const until = performance.now();
    if (!isIdle) task.calls.push({ name, from: token ? until : from, until });
    return reply;
  });

  return {
    visit(page) {
      seen++;
      tasks.at(-1).page = page;
      visited.resolve();
      visited = Promise.withResolvers();
    },
    /** One list of calls for each request but the first two and the last two, up to the task that makes the next. */
    stop() {
      undo();
      const steps = [];
      for (const { page, calls } of tasks) {
        if (page) steps.push({ page, chain: [] });
        steps.at(-1)?.chain.push(...longestChain(calls));
      }
      return steps.slice(2, -2);
    },
  };
}

/** Each call in it began after the one before had ended. `calls` are in the order in which they ended. */
function longestChain(calls) {
  const chain = [];
  for (const call of calls) if (call.from >= (chain.at(-1)?.until ?? 0)) chain.push(call);
  return chain.map(({ name }) => name);
}

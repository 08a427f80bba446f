import { stepResultOf } from '../../engine/state/step-result.ts';
import { isOfThisPass, openPass, settlePass } from '../../engine/step/branch-passes.ts';
import type { Flow } from '../../engine/step/flow.ts';
import { announceQuestion, dueAtOf, isPageGone } from '../../runs/questions/announce.ts';
import { routes, type Detour } from './machine-state.ts';
import { childPrefix } from './names.ts';

/** Returns the detour that the flow's pause needs, or undefined if the step can run now. */
export async function detourOf(flow: Flow): Promise<Detour | undefined> {
  const [result, { taskFrom, execution = '' }] = [stepResultOf(flow.state), flow.state];
  if (result.kind === 'sleep' || result.kind === 'ask') {
    await announceQuestion(flow, result);
    if (await isPageGone(flow, result.question)) return undefined;
    const seconds = Math.ceil(((await dueAtOf(flow.store, flow.state)) - flow.store.clock.now()) / 1000);
    return seconds > 0 ? { next: result.kind === 'ask' ? routes.ask : routes.wait, seconds } : undefined;
  }
  if (result.kind !== 'fanOut' || result.fanOut.settled === result.fanOut.count) return undefined;
  const { fanOut } = result;
  const hasPassRun = isOfThisPass(fanOut, taskFrom?.joined ?? '');
  const branches = hasPassRun ? [] : await openPass(flow, fanOut);
  const prefix = childPrefix(flow.store.id, execution);
  if (branches.length > 0) return { next: routes.branches, branches, concurrency: fanOut.concurrency, prefix };
  await settlePass(flow, fanOut);
  return detourOf(flow);
}

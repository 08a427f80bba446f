import { isOfThisPass, openPass, settlePass } from '../../engine/step/branches.ts';
import type { Flow } from '../../engine/step/flow.ts';
import { announce, dueAtOf } from '../../runs/questions/announce.ts';
import { fanOutOf } from '../../storage/flow-items.ts';
import { routes, type Detour } from './machine-state.ts';
import { childPrefix } from './names.ts';

/** What the machine must do before the flow's pause is over. Undefined if there is none, or it is over. */
export async function detourOf(flow: Flow): Promise<Detour | undefined> {
  const { pause, taskFrom, execution = '' } = flow.state;
  if (pause && 'until' in pause) {
    await announce(flow, pause);
    const seconds = Math.ceil(((await dueAtOf(flow.store, flow.state)) - Date.now()) / 1000);
    return seconds > 0 ? { next: pause.question ? routes.ask : routes.wait, seconds } : undefined;
  }
  const fanOut = fanOutOf(flow.state);
  if (!fanOut || fanOut.settled === fanOut.count) return undefined;
  const hasHadItsTurn = isOfThisPass(fanOut, taskFrom?.joined ?? '');
  const branches = hasHadItsTurn ? [] : await openPass(flow, fanOut);
  if (branches.length > 0) {
    return {
      next: routes.branches,
      branches,
      concurrency: fanOut.concurrency,
      prefix: childPrefix(flow.store.id, execution),
    };
  }
  await settlePass(flow, fanOut);
  return detourOf(flow);
}

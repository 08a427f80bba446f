// Every way in which a run's status can change. The linter lets no other file write it.
import type { Status } from '../../contract/run.ts';
import { hasEnded, type ClosingSettings, type RunEnd, type RunItem } from '../../contract/stored-run.ts';
import { isOpen } from '../../storage/questions.ts';
import type { RunStore } from '../../storage/run-store.ts';

export function statusAtStart(lock: RunItem['lock']): Status {
  return lock ? 'queued' : 'running';
}

/** Moves an open run between `queued` and `running`, by whether it holds its lock. */
export async function updateQueuedStatus(store: RunStore, holdsLock: boolean): Promise<void> {
  const run = await store.run();
  if (hasEnded(run) || holdsLock === (run.status !== 'queued')) return;
  const status = holdsLock ? 'running' : 'queued';
  await store.updateRun({ set: { status } }, [{ field: 'status', equals: run.status }]);
}

/** Moves a run between `running` and `waiting`. Branches ask at any time, so it checks again after each write. */
export async function updateWaitingStatus(store: RunStore): Promise<void> {
  const isUnderWay = { anyOf: ['running', 'waiting'].map((equals) => ({ field: 'status', equals })) };
  for (let written: Status | undefined; ;) {
    const status = (await store.questions.query()).some(({ item }) => isOpen(item)) ? 'waiting' : 'running';
    if (status === written) return;
    await store.updateRun({ set: { status } }, [isUnderWay]);
    written = status;
  }
}

export async function markEnded(store: RunStore, status: Status, end: RunEnd): Promise<RunItem> {
  const open = await store.run();
  await store.index.enter({ ...open, status, ...end });
  const ended = await store.updateRun({ set: { status, ...end } });
  if (!hasEnded(open)) await store.index.leave(open);
  return ended ?? store.run();
}

const notEnded: Record<keyof RunEnd, undefined> = {
  reason: undefined,
  outcome: undefined,
  endedAt: undefined,
  keptUntil: undefined,
  expiresAt: undefined,
};

/** The run gets a new budget of tokens. */
export async function markReopened(
  store: RunStore,
  run: RunItem,
  next: ClosingSettings & Pick<RunItem, 'lock' | 'version'>,
): Promise<void> {
  const { resumes = 0, inputTokens = 0, outputTokens = 0 } = run;
  const counts = { resumes: resumes + 1, budgetTokens: inputTokens + outputTokens };
  const set = { ...next, ...notEnded, ...counts, status: statusAtStart(next.lock) };
  await store.index.enter({ ...run, ...set });
  await store.updateRun({ set });
  if (hasEnded(run)) await store.index.leave(run);
}

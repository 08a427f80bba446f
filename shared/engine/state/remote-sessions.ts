// Ends sessions in remote browsers. Any process can, since it needs neither the flow's lease nor Playwright.
import { serviceNamed } from '../../browser/providers/remote/names.ts';
import { hasEnded } from '../../contract/stored-run.ts';
import { inParallel } from '../../core/async.ts';
import { asError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import type { FlowItem, Pause } from '../../storage/flow-items.ts';
import { browserTurns, remoteSessions, type RemoteSession } from '../../storage/remote-sessions.ts';
import { RunStore } from '../../storage/run-store.ts';
import { exists } from '../../storage/table.ts';
import { isHeld } from './lease.ts';
import type { Stores } from './services.ts';
import { StopRequested } from './stops.ts';

export type SessionStores = Pick<Stores, 'storage' | 'processes' | 'browserAddresses'>;

/** Returns a warning if the browser could not be told. The session then stays stored, for the sweep. */
export async function endSession(stores: SessionStores, token: string): Promise<string | undefined> {
  const [{ storage }, sessions] = [stores, remoteSessions(stores.storage)];
  const now = storage.clock.now();
  const endingSince = (await sessions.get(token))?.endingSince ?? now;
  const session = await sessions.update(token, { set: { endingSince } }, [exists]);
  if (!session) return undefined;
  let warning: string | undefined;
  try {
    if (!session.isWaiting && now < (session.expiresAt ?? Infinity)) {
      const service = await serviceNamed(session.name, stores.browserAddresses);
      await service.end({ id: session.id ?? (await service.start(token)).id, contextId: session.contextId });
    }
  } catch (error) {
    const problem = `The session of the run ${session.run} in the browser "${session.name}" could not be ended (${asError(error).message.replace(/\.$/, '')}).`;
    if (now - endingSince < limits.endingSessionMs) return `${problem} It is tried again later.`;
    warning = `${problem} It is not tried again. If that browser still runs, close its tabs or restart it.`;
  }
  // The turns that it has lent to its branches are under its token.
  await browserTurns(storage).delete(token);
  await sessions.delete(token);
  return warning;
}

/** For a run that no flow will go on with. Returns a warning for each session that is left. */
export async function endSessionsOf(stores: SessionStores, runId: string): Promise<string[]> {
  const own = (await remoteSessions(stores.storage).query()).filter(({ item }) => item.run === runId);
  return (await inParallel(own, ({ sort }) => endSession(stores, sort))).flatMap((warning) => warning ?? []);
}

/** Ends the sessions that their flows have left behind. Returns a warning for each that is still there. */
export async function sweepSessions(stores: SessionStores): Promise<string[]> {
  const warnings = await inParallel(await remoteSessions(stores.storage).query(), async ({ sort, item }) =>
    (await isOver(stores, sort, item)) ? endSession(stores, sort) : undefined,
  );
  return warnings.flatMap((warning) => warning ?? []);
}

/** Whether the session's flow has no more use for it. */
export async function isOver(stores: SessionStores, token: string, session: RemoteSession): Promise<boolean> {
  const store = new RunStore(stores.storage, session.run, session.flow);
  const [flow, run] = await Promise.all([store.findFlow(), store.findRun()]);
  if (session.endingSince !== undefined || !run || flow?.remoteSession !== token) return true;
  // Its holder may still be saving the page.
  if (isHeld(flow, stores)) return false;
  if (flow.ending || hasEnded(run) || (flow.branch && StopRequested.on(flow))) return true;
  const now = store.clock.now();
  return now > keptUntil(flow.pause, session) || (await isIdleSince(store, now - limits.abandonedSessionMs));
}

/** When a waiting flow loses its page, by the service's deadline or by its node's `keepPage`. */
export function keptUntil(pause: Pause | undefined, { expiresAt = Infinity }: RemoteSession): number {
  if (!pause || !('until' in pause)) return expiresAt;
  const end = pause.since + (pause.keepPageMs ?? Infinity);
  return end < pause.until ? Math.min(end, expiresAt) : expiresAt;
}

/** Nothing has run any of the run's flows since `time`, and none has had anything to wait for. */
async function isIdleSince(store: RunStore, time: number): Promise<boolean> {
  const [last] = await Array.fromAsync(store.events.after((await store.events.lastSeq()) - 1));
  if (last && Date.parse(last.time) > time) return false;
  const busyUntil = ({ leaseUntil = 0, pause }: FlowItem): number =>
    Math.max(leaseUntil, pause && 'until' in pause ? pause.until : 0);
  return (await store.flows.query()).every(({ item }) => item.ending ?? busyUntil(item) <= time);
}

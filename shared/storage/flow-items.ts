import type { Records } from './ports.ts';
import type { FanOut, FlowItem } from './run-items.ts';
import { Table } from './table.ts';
import { idOf, type Stored } from './values.ts';

export const rootFlow = 'root';

/** A run's flows, by id. */
export function flowItems(records: Records, runId: string): Table<FlowItem> {
  return new Table(records, `flow#${runId}`);
}

export function fanOutOf({ pause }: FlowItem): FanOut | undefined {
  return pause && 'id' in pause ? pause : undefined;
}

/** These are to be discarded when the item no longer points at them. */
export function valuesOwnedBy(flow: FlowItem): Stored<unknown>[] {
  const { agenda, loops, outputs, dictionary, returned, agentWrites, cookies, checkpoint, ending, branch } = flow;
  const fanOut = fanOutOf(flow);
  const lent = [fanOut?.items, fanOut?.cookies, fanOut?.checkpoint];
  // The root's steps live on in its list of steps.
  const ofABranch = branch ? [branch.item, flow.lastStep] : [];
  const all = [
    agenda,
    loops,
    outputs,
    dictionary,
    returned,
    agentWrites,
    cookies,
    checkpoint,
    ending,
    flow.closing,
    ...lent,
    ...ofABranch,
  ];
  return all.filter((stored) => stored !== undefined);
}

export function valuesDroppedBy(before: FlowItem, after: FlowItem): Stored<unknown>[] {
  const kept = new Set(valuesOwnedBy(after).map(idOf));
  return valuesOwnedBy(before).filter((stored) => !kept.has(idOf(stored)));
}

import type { Records } from './ports.ts';
import type { FlowItem } from './run-items.ts';
import { Table } from './table.ts';

export const rootFlow = 'root';

/** A run's flows, by id. */
export function flowItems(records: Records, runId: string): Table<FlowItem> {
  return new Table(records, `flow#${runId}`);
}

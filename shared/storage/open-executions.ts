import type { Storage } from './ports.ts';
import { Table } from './table.ts';

export interface OpenExecution {
  run: string;
  openedAt: number;
}

/** The executions, by ARN, that have yet to close their run. The sweep reads these, and not every run. */
export function openExecutions({ records }: Storage): Table<OpenExecution> {
  return new Table(records, 'executions');
}

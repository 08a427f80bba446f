import type { Storage } from './ports.ts';
import { Table } from './table.ts';

export interface OpenExecution {
  run: string;
  openedAt: number;
}

/** The executions that have not closed their run yet, by ARN. The sweep reads these instead of every run. */
export function openExecutions({ records }: Storage): Table<OpenExecution> {
  return new Table(records, 'executions');
}

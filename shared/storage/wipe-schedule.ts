import type { Storage } from './ports.ts';
import { ordinal, Table } from './table.ts';

/** The times at which runs are due to be closed, wiped or deleted, earliest first. */
export function wipeSchedule({ records }: Storage): Table<{ id: string; due: number }> {
  return new Table(records, 'wipes');
}

export function wipeKey(id: string, due: number): string {
  return `${ordinal(due)}#${id}`;
}

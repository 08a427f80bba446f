import type { Storage } from './ports.ts';
import { ordinal, Table } from './table.ts';

/** When each ended run is next to be wiped or deleted, in the order of time. */
export function wipeSchedule({ records }: Storage): Table<{ id: string; due: number }> {
  return new Table(records, 'wipes');
}

export function wipeKey(id: string, due: number): string {
  return `${ordinal(due)}#${id}`;
}

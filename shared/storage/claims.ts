import { createHash } from 'node:crypto';
import type { Storage } from './ports.ts';
import { Table } from './table.ts';

/** Ties a run's id to one request. It outlives the run, so that a late duplicate starts nothing. */
export interface Claim {
  fingerprint: string;
  createdAt: string;
  wasDeleted?: boolean;
}

export function claimOf({ records }: Storage, runId: string): Table<Claim> {
  return new Table(records, `claim#${runId}`);
}

/** Returns a UUID that depends only on `parts`. */
export function idFrom(...parts: string[]): string {
  const hex = createHash('sha256').update(JSON.stringify(parts)).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-a$4-$5');
}

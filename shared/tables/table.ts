import type { TableFormat } from '../contract/table.ts';
import type { Json } from '../core/json.ts';

export interface TableRow {
  /** The line on which the row starts, or its row number in a sheet. */
  line: number;
  /** The cells as the file shows them, one for each header. */
  cells: string[];
  /** The typed values, by column name. A bad cell's value is null. */
  values: Record<string, Json>;
  /** What is wrong with the row, by line and column. */
  problem?: string;
}

export interface Rows {
  header: string[];
  rows: TableRow[];
}

export interface Table extends Rows {
  format: TableFormat;
  separator?: string;
}

/** A cell whose source knows its type, so that its value does not depend on how it is shown. */
export interface TypedCell {
  shown: string;
  /** All the digits, where `shown` may be rounded. */
  number?: number;
  /** The day, as `2026-01-31`. */
  date?: string;
  /** Why the cell has no value. It completes a sentence about the cell. */
  fault?: string;
}

export type Cell = string | TypedCell;

/** What a written cell can hold. */
export type Value = string | number | boolean;

/** A row that is not empty, before the header is known. */
export interface SourceRow {
  line: number;
  cells: Cell[];
}

export function shown(cell: Cell = ''): string {
  return typeof cell === 'string' ? cell : cell.shown;
}

export function isFilled(cell: Cell = ''): boolean {
  return typeof cell === 'string' ? cell.trim() !== '' : true;
}

/** Returns how many columns the row reaches across. */
export function widthOf({ cells }: SourceRow): number {
  return cells.findLastIndex((cell) => isFilled(cell)) + 1;
}

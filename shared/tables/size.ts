import { InputError } from '../core/errors.ts';
import { formatCount, limits } from '../core/limits.ts';

/** The header must be among this many of the first rows that are not empty. */
export const headerSearchRows = 100;

/** The columns of a sheet in Excel. */
export const widestRow = 16_384;

/** The rows of a sheet in Excel, which may save all of them as empty lines. */
export const tallestSheet = 1_048_576;

/** Throws if a table of this size is past a limit. */
export function checkSize(source: string, rows: number, cells: number): void {
  if (rows > limits.tableRows)
    throw new InputError(`${source} has more than ${formatCount(limits.tableRows)} rows. Split it into smaller parts.`);
  if (cells > limits.tableCells)
    throw new InputError(
      `${source} has more than ${formatCount(limits.tableCells)} cells. Split it, or delete the columns that are not needed.`,
    );
}

/** Returns a function to call for each row as it is parsed, so that a huge file is refused before it is all read. */
export function sizeGuard(source: string): (width: number) => void {
  let rows = -headerSearchRows;
  let cells = 0;
  return (width) => checkSize(source, ++rows, (cells += width));
}

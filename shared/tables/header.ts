// Finds the header below any title or notes.
import { InputError } from '../core/errors.ts';
import { cutText } from '../core/text.ts';
import { columnsAmong, type Column } from './columns.ts';
import { headerSearchRows } from './size.ts';
import { isFilled, shown, widthOf, type SourceRow } from './table.ts';

const filledCount = ({ cells }: SourceRow): number => cells.filter(isFilled).length;

/** Returns the commonest width above 1 and how many rows have it. The greater width wins a tie. */
export function commonestWidth(widths: number[]): { width: number; count: number } {
  const groups = Map.groupBy(
    widths.filter((width) => width > 1),
    (width) => width,
  );
  const counted = [...groups].map(([width, group]) => ({ width, count: group.length }));
  return counted.sort((a, b) => b.count - a.count || b.width - a.width)[0] ?? { width: 1, count: 0 };
}

/** Returns the row that names the most of `columns`. The earlier row wins a tie. */
export function bestHeader(rows: SourceRow[], columns: Column[]): { index: number; found: Column[] } {
  const candidates = rows
    .slice(0, headerSearchRows)
    .map((row, index) => ({ index, found: columnsAmong(row.cells.map(shown), columns) }));
  return candidates.sort((a, b) => b.found.length - a.found.length)[0] ?? { index: 0, found: [] };
}

function headerByNames(rows: SourceRow[], columns: Column[], source: string): number {
  const { index, found } = bestHeader(rows, columns);
  const missing = columns.filter((column) => !found.includes(column) && (!column.optional || found.length === 0));
  if (missing.length === 0) return index;
  const { line, cells } = rows[found.length > 0 ? index : firstFullRow(rows)] ?? { line: 1, cells: [] };
  const quoted = (names: string[]): string => names.map((name) => JSON.stringify(name)).join(', ');
  throw new InputError(
    `${source} has no column ${quoted(missing.map(({ header }) => header))}. ` +
      `Line ${line} has ${cutText(quoted(cells.filter(isFilled).map(shown)), 500)}. ` +
      (cells.length === 1 ? 'If that is several headers, set `separator`. Otherwise, correct' : 'Correct') +
      " the file's header, or give the column's `header` in `columns`.",
  );
}

/** A title or a note is narrower than the table, or leaves most of its cells empty. */
function firstFullRow(rows: SourceRow[]): number {
  const first = rows.slice(0, headerSearchRows);
  const { width } = commonestWidth(first.map(widthOf));
  const wide = first.filter((row) => widthOf(row) >= width);
  const fullest = Math.max(...wide.map(filledCount));
  return first.findIndex((row) => wide.includes(row) && filledCount(row) * 2 > fullest);
}

function headerByShape(rows: SourceRow[], source: string): number {
  const index = firstFullRow(rows);
  const row = rows[index];
  const above = rows[index - 1];
  // A header that is narrower than its rows looks like a note, and the first row would be lost in its place.
  const looksLikeData = row?.cells.some((cell) => /^-?\d[\d.,/-]*$/.test(shown(cell).trim()));
  if (row && above && looksLikeData && widthOf(above) > 1)
    throw new InputError(
      `${source} may have its header on line ${above.line} or on line ${row.line}. Set \`columns\` to name the headers.`,
    );
  return index;
}

/** Returns the position of the header in `rows`. */
export function findHeader(rows: SourceRow[], columns: Column[], source: string): number {
  return columns.length > 0 ? headerByNames(rows, columns, source) : headerByShape(rows, source);
}

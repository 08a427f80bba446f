// Gives each cell the type of its column, and each bad row its problem.
import type { TableOptions } from '../contract/table.ts';
import type { Json } from '../core/json.ts';
import { cutText } from '../core/text.ts';
import type { PlacedColumn } from './columns.ts';
import { dateOrders, decimalMarks, settle, type Convention, type TextCell } from './conventions.ts';
import { isFilled, shown, type Cell, type SourceRow, type TableRow } from './table.ts';

export interface Source {
  name: string;
  /** What a row's number is called in a message. */
  unit: 'line' | 'row' | 'item';
}

type Reading = { value: Json } | { fault: string };
type Reader = (cell: Cell) => Reading;

const booleans = new Map([
  ...'true yes y 1 x ✓ wahr ja vrai oui verdadero sí'.split(' ').map((word) => [word, true] as const),
  ...'false no n 0 falsch nein faux non falso'.split(' ').map((word) => [word, false] as const),
]);

const textOf = (cell: Cell): string => shown(cell).trim();
const quoted = (cell: Cell): string => JSON.stringify(cutText(textOf(cell), 100));

function readBoolean(cell: Cell): Reading {
  const value = booleans.get(textOf(cell).toLowerCase());
  return value === undefined ? { fault: `${quoted(cell)} is not yes, no, true or false` } : { value };
}

function* textCells(rows: SourceRow[], { index }: PlacedColumn, { unit }: Source): Iterable<TextCell> {
  for (const { line, cells } of rows) {
    const cell = cells[index];
    if (typeof cell === 'string') yield { place: `${unit} ${line}`, text: cell.trim() };
  }
}

function readerFor(column: PlacedColumn, rows: SourceRow[], options: TableOptions, source: Source): Reader {
  function readerBy<Choice extends string>(convention: Convention<Choice, Json>, given: Choice | undefined): Reader {
    const where = `${source.name}, column "${column.header}"`;
    const choice = given ?? settle(convention, textCells(rows, column, source), where);
    const [first, second] = convention.choices;
    const parse = (text: string): Json | undefined =>
      choice ? convention.parse(text, choice) : (convention.parse(text, first) ?? convention.parse(text, second));
    const setting = given ? ` with \`${convention.setting}\` set to "${given}"` : '';
    return (cell) => {
      const value = parse(typeof cell === 'string' ? cell.trim() : '');
      return value === undefined ? { fault: `${quoted(cell)} is not a ${column.type}${setting}` } : { value };
    };
  }

  switch (column.type) {
    case 'text':
      return (cell) => ({ value: textOf(cell) });
    case 'boolean':
      return readBoolean;
    case 'date': {
      const readText = readerBy(dateOrders, options.dateOrder);
      return (cell) => {
        if (typeof cell === 'string') return readText(cell);
        return cell.date ? { value: cell.date } : readText(cell.shown);
      };
    }
    case 'number': {
      const readText = readerBy(decimalMarks, options.decimal);
      return (cell) => {
        const reading = typeof cell !== 'string' && cell.number !== undefined ? { value: cell.number } : readText(cell);
        const isRounded = 'value' in reading && Math.abs(Number(reading.value)) > Number.MAX_SAFE_INTEGER;
        return isRounded ? { fault: `${quoted(cell)} has too many digits for a number; read it as text` } : reading;
      };
    }
  }
}

/** Returns a function that types one of `rows`. It throws if a column is ambiguous. */
export function rowTyper(
  rows: SourceRow[],
  columns: PlacedColumn[],
  width: number,
  options: TableOptions,
  source: Source,
): (row: SourceRow, fault?: string) => TableRow {
  const readers = columns.map((column) => ({ column, read: readerFor(column, rows, options, source) }));
  const empty: Reading = { value: options.columns ? null : '' };
  const unit = source.unit.replace(/^./, (letter) => letter.toUpperCase());

  return ({ line, cells }, rowFault) => {
    const problems: string[] = [];
    const entries = readers.map(({ column, read }): [string, Json] => {
      const cell = cells[column.index] ?? '';
      let reading: Reading;
      if (!isFilled(cell)) reading = column.optional ? empty : { fault: 'it is empty' };
      else reading = typeof cell !== 'string' && cell.fault ? { fault: cell.fault } : read(cell);
      if ('value' in reading) return [column.name, reading.value];
      problems.push(`${unit} ${line}, column "${column.header}": ${reading.fault}.`);
      return [column.name, null];
    });
    const problem = rowFault ? `${unit} ${line} ${rowFault}.` : problems.join(' ');
    return {
      line,
      cells: Array.from({ length: width }, (_, index) => shown(cells[index])),
      values: Object.fromEntries(entries),
      ...(problem && { problem }),
    };
  };
}

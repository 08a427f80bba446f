// The row that a person does while they record, and what the other rows of its file tell about its columns.
import type { ColumnType } from '../../contract/table.ts';
import { InputError } from '../../core/errors.ts';
import { isObject, type Json } from '../../core/json.ts';
import { headerKey } from '../../tables/columns.ts';
import { readTable } from '../../tables/read.ts';
import { asText } from '../../workflow/expressions/templates.ts';
import { Names } from '../code.ts';

export interface Column {
  /** Its name in scripts. */
  name: string;
  header: string;
  /** The row's cell as the file shows it, and as a script gets it. */
  text: string;
  value: string | number;
  type: ColumnType;
  /** The column's cell in every row. */
  cells: string[];
}

export interface Sheet {
  /** The file's name in uploads/. */
  name: string;
  columns: Column[];
}

/** A column that is empty in the first row is left out, since the recording cannot show where it goes. */
export async function readSheet(bytes: Uint8Array, name: string): Promise<Sheet> {
  const { header: headers, rows } = await readTable(bytes, name, {});
  const [first] = rows;
  if (!first) throw new InputError(`${name} has only its headers. Add the row that you will do while you record.`);
  if (first.problem) throw new InputError(`The first row of ${name} cannot be used. ${first.problem}`);
  const names = new Names();
  const columns: Column[] = [];
  for (const [at, header] of headers.entries()) {
    const text = first.cells[at]?.trim() ?? '';
    if (!header || !text || headers.filter((other) => headerKey(other) === headerKey(header)).length > 1) continue;
    const cells = rows.map((row) => row.cells[at]?.trim() ?? '');
    const date = /\d\D+\d/.test(text) ? await firstDateOf(bytes, name, header) : undefined;
    const typed = date ? ({ type: 'date', value: date } as const) : ({ type: 'text', value: text } as const);
    columns.push({ name: names.take(header.toLowerCase(), 'column'), header, text, cells, ...typed });
  }
  if (columns.length > 0) return { name, columns };
  throw new InputError(`${name} has no column with both a header of its own and a value in the first row.`);
}

/** Undefined if the column has no date there, or if its rows do not tell the day from the month. */
async function firstDateOf(bytes: Uint8Array, name: string, header: string): Promise<string | undefined> {
  try {
    const { rows } = await readTable(bytes, name, { columns: { date: { type: 'date', header } } });
    return asText(rows[0]?.values.date ?? '') || undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** A date that was typed just as the file shows it needs no conversion. */
export function asTyped(column: Column, typed: string[]): Column {
  const isCopied = column.value !== column.text && typed.some((text) => text.includes(column.text));
  return isCopied ? { ...column, type: 'text', value: column.text } : column;
}

/** The columns of an item that a run is working on. */
export function columnsOfItem(item: Json | undefined): Column[] {
  return Object.entries(isObject(item) ? item : {}).flatMap(([name, value]): Column[] =>
    (typeof value === 'string' && value !== '') || typeof value === 'number'
      ? [{ name, header: name, text: String(value), value, type: 'text', cells: [] }]
      : [],
  );
}

/** The keys that tell every row from all others, the likeliest first. */
export function keysFor(columns: Column[], used: Set<string>): string[][] {
  const isKey = (parts: Column[]): boolean => {
    const rows = parts[0]?.cells.map((_cell, row) => JSON.stringify(parts.map(({ cells }) => cells[row]))) ?? [];
    return rows.length > 0 && new Set(rows).size === rows.length;
  };
  const rank = ({ header, name }: Column): number =>
    2 * Number(/(\b|_)(id|no|nr|number|nummer|ref|reference|key)\b/i.test(header)) + Number(used.has(name));
  const singles = columns.toSorted((a, b) => rank(b) - rank(a)).map((column) => [column]);
  const together = columns.filter(({ name }) => used.has(name));
  const all = [...singles, ...(together.length > 1 ? [together] : [])];
  return [...all.filter(isKey), ...all.filter((key) => !isKey(key))].map((key) => key.map(({ name }) => name));
}

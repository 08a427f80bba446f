// Treats a list of objects as a table.
import type { TableOptions } from '../contract/table.ts';
import { isObject, own, type Json } from '../core/json.ts';
import { rowTyper } from './cells.ts';
import { declaredColumns, headerKey, type Column } from './columns.ts';
import { checkSize } from './size.ts';
import { shown, type Cell, type Rows } from './table.ts';

const source = { name: 'The list', unit: 'item' } as const;

function cellOf(value: Json = null): Cell {
  if (value === null || typeof value === 'string') return value ?? '';
  const text = JSON.stringify(value);
  if (typeof value === 'number') return { shown: text, number: value };
  return typeof value === 'boolean' ? text : { shown: text, fault: 'it is a list or an object, not one value' };
}

/** Each object may spell a field in its own way, so the field is looked for in each. */
function fieldOf(record: Json, { header }: Column): Json | undefined {
  if (!isObject(record)) return undefined;
  if (Object.hasOwn(record, header)) return record[header];
  const key = headerKey(header);
  return Object.entries(record).find(([name]) => headerKey(name) === key)?.[1];
}

/** The header is every field that any object has. Without `columns`, an object's values are kept as they are. */
export function typeRecords(records: Json[], options: TableOptions): Rows {
  const header = [...new Set(records.flatMap((record) => (isObject(record) ? Object.keys(record) : [])))];
  checkSize(source.name, records.length, records.length * header.length);
  const columns = declaredColumns(options).map((column, index) => ({ ...column, index }));
  const sourceRows = records.map((record, index) => ({
    record,
    line: index + 1,
    cells: columns.map((column) => cellOf(fieldOf(record, column))),
  }));
  const typeRow = rowTyper(sourceRows, columns, 0, options, source);
  const rows = sourceRows.map((row) => {
    const { record } = row;
    const cells = header.map((name) => shown(cellOf(own(record, name))));
    if (!isObject(record)) return { ...typeRow(row, 'is not an object with a field for each column'), cells };
    return { ...typeRow(row), cells, ...(!options.columns && { values: record }) };
  });
  return { header, rows };
}

import { stringify } from 'csv-stringify/sync';
import type { TableFormat } from '../contract/table.ts';
import type { Json } from '../core/json.ts';
import { escapeFormula } from './formulas.ts';

export interface TableContents {
  header: string[];
  rows: Json[][];
}

type Value = string | number | boolean;

function valueOf(value: Json = null): Value {
  if (value === null) return '';
  return typeof value === 'object' ? JSON.stringify(value) : value;
}

function writeCsv(rows: Value[][], delimiter: string): Uint8Array {
  const cells = rows.map((row) => row.map((value) => escapeFormula(String(value))));
  // Excel needs the byte order mark to read UTF-8. The quotes keep a reader from taking another separator.
  const text = stringify(cells, { delimiter, bom: true, record_delimiter: 'windows', quoted_match: /[,;\t|\r\n]|^\s/ });
  return Buffer.from(text);
}

/** Returns the file's bytes. No cell is a formula. A list or an object is written as JSON. */
export async function writeTable(
  { header, rows }: TableContents,
  format: TableFormat,
  { separator }: { separator?: string } = {},
): Promise<Uint8Array> {
  const values = [header, ...rows].map((row) => Array.from(row, valueOf));
  if (format !== 'xlsx') return writeCsv(values, format === 'tsv' ? '\t' : (separator ?? ','));
  const { writeXlsx } = await import('./xlsx/write.ts');
  return writeXlsx(values);
}

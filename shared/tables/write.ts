import { stringify, type Options } from 'csv-stringify/sync';
import type { TableFormat } from '../contract/table.ts';
import type { Json } from '../core/json.ts';
import { escapeFormula } from './formulas.ts';
import type { Value } from './table.ts';

export interface TableContents {
  header: string[];
  rows: Json[][];
}

const rowsInAChunk = 1000;

function valueOf(value: Json = null): Value {
  if (value === null) return '';
  return typeof value === 'object' ? JSON.stringify(value) : value;
}

/** The text of one chunk can be freed before the next is made, so a row costs the same in a long table. */
function* chunksOf({ header, rows }: TableContents): Iterable<Value[][]> {
  yield [header];
  for (let start = 0; start < rows.length; start += rowsInAChunk)
    yield rows.slice(start, start + rowsInAChunk).map((row) => Array.from(row, valueOf));
}

function writeCsv(chunks: Iterable<Value[][]>, delimiter: string): Uint8Array {
  // The quotes keep a reader from taking another separator.
  const options: Options = { delimiter, record_delimiter: 'windows', quoted_match: /[,;\t|\r\n]|^\s/ };
  // Excel needs the byte order mark to read UTF-8.
  const bytes = [Buffer.from('\ufeff')];
  for (const rows of chunks) {
    const cells = rows.map((row) => row.map((value) => escapeFormula(String(value))));
    bytes.push(Buffer.from(stringify(cells, options)));
  }
  return Buffer.concat(bytes);
}

/** Returns the file's bytes. No cell is a formula. A list or an object is written as JSON. */
export async function writeTable(
  table: TableContents,
  format: TableFormat,
  { separator }: { separator?: string } = {},
): Promise<Uint8Array> {
  if (format !== 'xlsx') return writeCsv(chunksOf(table), format === 'tsv' ? '\t' : (separator ?? ','));
  const { writeXlsx } = await import('./xlsx/write.ts');
  return writeXlsx(chunksOf(table));
}

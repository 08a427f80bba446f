import type { TableOptions } from '../contract/table.ts';
import { InputError } from '../core/errors.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { rowTyper, type Source } from './cells.ts';
import { declaredColumns, placeColumns, textColumns } from './columns.ts';
import { readCsv } from './csv.ts';
import { findHeader } from './header.ts';
import { checkSize } from './size.ts';
import { shown, widthOf, type Rows, type SourceRow, type Table } from './table.ts';

export type { Table } from './table.ts';

const zipStart = '504b0304';
/** The container of `.xls` files, and of any workbook that has a password. */
const compoundFileStart = 'd0cf11e0';

function typeRows(all: SourceRow[], options: TableOptions, source: Source): Rows {
  const declared = declaredColumns(options);
  const headerIndex = all.length > 0 ? findHeader(all, declared, source.name) : 0;
  const headerRow = all[headerIndex];
  if (!headerRow) throw new InputError(`${source.name} is empty. It needs a row of headers, and then the rows.`);
  const rows = all.slice(headerIndex + 1);

  // In a sheet a cell beyond the header is a note. In text it shows that a separator has shifted the cells.
  const widest = rows.reduce((width, row) => Math.max(width, widthOf(row)), widthOf(headerRow));
  const width = source.unit === 'row' ? widest : Math.min(widest, headerRow.cells.length);
  checkSize(source.name, rows.length, rows.length * width);
  const header = Array.from({ length: width }, (_, index) => shown(headerRow.cells[index]).trim());

  function faultOf(row: SourceRow): string | undefined {
    if (widthOf(row) > width)
      return `has ${widthOf(row)} cells, but the header has ${width}. Put quotes around a cell that contains the separator`;
    const repeats = width > 1 && header.every((name, index) => name === shown(row.cells[index]).trim());
    return repeats ? 'repeats the header' : undefined;
  }

  const columns = options.columns ? placeColumns(header, declared, source.name) : textColumns(header);
  const soundRows = rows.filter((row) => !faultOf(row));
  const typeRow = rowTyper(soundRows, columns, width, options, source);
  return { header, rows: rows.map((row) => typeRow(row, faultOf(row))) };
}

/** Throws for a kind of workbook that cannot be read. */
export function isWorkbook(bytes: Uint8Array, fileName: string): boolean {
  const start = Buffer.from(bytes.subarray(0, 4)).toString('hex');
  if (start === compoundFileStart)
    throw new InputError(`${fileName} is an old .xls workbook, or has a password. Save it as .xlsx with no password.`);
  return start === zipStart;
}

/** Reads a CSV, TSV or XLSX file. It throws an InputError if the file as a whole is unreadable or ambiguous. */
export async function readTable(bytes: Uint8Array, fileName: string, options: TableOptions): Promise<Table> {
  if (bytes.length > limits.tableBytes)
    throw new InputError(`${fileName} is larger than ${formatBytes(limits.tableBytes)}. Split it into smaller parts.`);
  if (isWorkbook(bytes, fileName)) {
    const { readXlsx } = await import('./xlsx/read.ts');
    const rows = await readXlsx(bytes, fileName, options);
    return { format: 'xlsx', ...typeRows(rows, options, { name: fileName, unit: 'row' }) };
  }
  const { separator, rows } = readCsv(bytes, fileName, options);
  const format = separator === '\t' ? 'tsv' : 'csv';
  return { format, separator, ...typeRows(rows, options, { name: fileName, unit: 'line' }) };
}

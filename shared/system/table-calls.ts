// The host's side of `system/tables`.
import { posix } from 'node:path';
import { z } from 'zod';
import { tableFormat, tableOptions, tableSeparator } from '../contract/table.ts';
import { anyJson } from '../core/json-format.ts';
import { mapText, type Json } from '../core/json.ts';
import { limits } from '../core/limits.ts';
import { safeParse } from '../core/safe-parse.ts';
import type { Tokens } from '../credentials/tokens.ts';
import { checkSize } from '../tables/size.ts';
import type { Table } from '../tables/table.ts';
import type { FileSystem } from './files/file-system.ts';

const tableContents = z.object({
  header: z.array(z.string(), 'must be a list of texts'),
  rows: z.array(z.array(anyJson, 'must be a list of cells'), 'must be a list of rows'),
});
const writeOptions = z.strictObject({ separator: tableSeparator.optional() });

function checked<Format extends z.ZodType>(format: Format, value: Json, argument: string): z.output<Format> {
  const result = safeParse(format, value);
  if (result.success) return result.data;
  const { path = [], message } = result.error.issues[0] ?? {};
  throw new TypeError(`${[argument, ...path].join('.')}: ${message}.`);
}

export async function readTableFile(system: FileSystem, path: string, options: Json): Promise<Table> {
  const settings = checked(tableOptions, options, 'options');
  // One byte past the limit is enough to have the file refused.
  const bytes = await system.read(path, 0, limits.tableBytes + 1);
  const { readTable } = await import('../tables/read.ts');
  return readTable(bytes, path, settings);
}

export async function writeTableFile(
  system: FileSystem,
  path: string,
  { table, options }: { table: Json; options: Json },
  tokens: Tokens,
): Promise<void> {
  const format = tableFormat.safeParse(posix.extname(path).slice(1).toLowerCase()).data;
  if (!format) throw new TypeError(`${path} must end in .csv, .tsv or .xlsx, which decides its format.`);
  const { header, rows } = checked(tableContents, table, 'table');
  checkSize(
    path,
    rows.length,
    rows.reduce((cells, row) => cells + row.length, header.length),
  );
  // A placeholder cannot be found in the compressed bytes of a workbook, so it is changed back first.
  const contents = mapText({ header, rows }, (text) => tokens.deactivate(text));
  const { writeTable } = await import('../tables/write.ts');
  const bytes = await writeTable(contents, format, checked(writeOptions, options, 'options'));
  await system.write(path, Buffer.from(bytes), 'replace');
}

// How a spreadsheet is to be read. docs/tables.md explains the settings.
import { z } from 'zod';

function isEncoding(name: string): boolean {
  try {
    new TextDecoder(name);
    return true;
  } catch {
    return false;
  }
}

const columnType = z.enum(['text', 'number', 'date', 'boolean']);
export type ColumnType = z.output<typeof columnType>;

const column = z.union(
  [
    columnType,
    z.strictObject({
      type: columnType,
      header: z.string().min(1).describe("The column's header in the file. Default: its name.").optional(),
      optional: z.boolean().describe('Its cells may be empty, and the file may lack it.').optional(),
    }),
  ],
  'must be text, number, date or boolean, or { type, header, optional }',
);

const tableColumns = z
  .record(z.string().min(1), column)
  .refine((columns) => Object.keys(columns).length > 0, 'must name at least one column')
  .describe('The columns to read, each with its type. Default: every column, as text.');

const tableSheet = z
  .union([z.string().min(1), z.int().positive()], "must be a sheet's name, or its position from 1")
  .describe('The sheet of an XLSX file, by name or by position from 1.');

export const tableEncoding = z
  .string()
  .refine(isEncoding, 'must be an encoding, such as utf-8, windows-1252 or utf-16')
  .describe('The encoding of a CSV or TSV file, such as windows-1252. Default: utf-8.');

export const tableSeparator = z
  .string()
  .regex(/^[^"\r\n]$/, 'must be one character, and not a quote or a line break')
  .describe('What separates the cells. Default: whichever of comma, semicolon, tab and | the file uses.');

const tableDateOrder = z
  .enum(['dmy', 'mdy'])
  .describe('Whether 05/01/2026 has the day or the month first. Default: what the column shows.');

const tableDecimal = z
  .enum(['.', ','])
  .describe('The decimal mark, which decides what 1,250 is. Default: what the column shows.');

export const tableOptions = z.strictObject({
  columns: tableColumns.optional(),
  sheet: tableSheet.optional(),
  encoding: tableEncoding.optional(),
  separator: tableSeparator.optional(),
  dateOrder: tableDateOrder.optional(),
  decimal: tableDecimal.optional(),
});
export type TableOptions = z.output<typeof tableOptions>;

export const tableFormat = z.enum(['csv', 'tsv', 'xlsx']);
export type TableFormat = z.output<typeof tableFormat>;

// Each workbook in files/ is named after the program that saved it.
import fs from 'node:fs';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { limits, MB } from '../../shared/core/limits.ts';
import { readTable } from '../../shared/tables/read.ts';
import { rowOf, valuesOf, workbookOf } from './support.ts';

const columns = { id: 'text', member: 'text', date: 'date', amount: 'number', urgent: 'boolean' };
const fileOf = (name) => fs.readFileSync(`${import.meta.dirname}/files/${name}.xlsx`);
const read = (bytes, options = {}) => readTable(bytes, 'in.xlsx', options);

test.each(['libreoffice', 'openpyxl', 'openpyxl-1904'])('finds and reads the claims in %s.xlsx', async (name) => {
  const table = await read(fileOf(name), { columns });
  expect(table).toMatchObject({ format: 'xlsx', header: ['', 'ID', 'Member', 'Date', 'Amount', 'Urgent'] });
  expect(table.rows.map(({ line }) => line)).toEqual([5, 6, 8, 9, 10]);
  expect(valuesOf(table).slice(0, 3)).toEqual([
    { id: '007', member: 'Zoë Müller', date: '2026-01-05', amount: 18000.254, urgent: true },
    { id: '008', member: 'Smith & <Sons> 😀', date: '2026-01-31', amount: -12.5, urgent: false },
    { id: '123456789012', member: 'Ann Lee', date: '2026-02-05', amount: 1250.5, urgent: true },
  ]);
  expect(table.rows[0].cells).toEqual(['', '007', 'Zoë Müller', '05/01/2026', '18,000.25', 'TRUE']);
  expect(table.rows[3].values.date).toBe('2026-03-04');
  expect(table.rows[4].problem).toBe('Row 10, column "amount": it has the error #N/A.');
});

test('a formula gives its saved result, and is a problem without one', async () => {
  expect((await read(fileOf('libreoffice'), { columns })).rows[3].values.amount).toBe(0.3);
  expect((await read(fileOf('openpyxl'), { columns })).rows[3].problem).toContain('formula has no saved result');
});

test('a date is not taken for a number', async () => {
  const { rows } = await read(fileOf('libreoffice'), { columns: { date: 'number' } });
  expect(rows[0].problem).toBe('Row 5, column "date": "05/01/2026" is not a number.');
});

test('`sheet` decides between sheets', async () => {
  const book = workbookOf({ Empty: '', May: rowOf('a') + rowOf('1'), 2026: rowOf('a') + rowOf('2') });
  await expect(read(book)).rejects.toThrow('several sheets that may be meant. Set `sheet` to one of: "2026", "May".');
  await expect(read(book, { sheet: 'June' })).rejects.toThrow('has no sheet "June"');
  for (const sheet of ['may', 3]) expect(valuesOf(await read(book, { sheet }))).toEqual([{ a: '1' }]);
  expect(valuesOf(await read(book, { sheet: 2026 }))).toEqual([{ a: '2' }]);
  expect((await read(fileOf('libreoffice'), { sheet: 'Old' })).rows).toHaveLength(1);
});

test('reads escaped characters, and leaves out a guide to pronunciation', async () => {
  const strings = '<si><t>東京_x000D_&#x1F600;</t><rPh><t>トウキョウ</t></rPh></si>';
  const book = workbookOf({ One: `${rowOf('a')}<row><c t="s"><v>0</v></c></row>` }, strings);
  expect(valuesOf(await read(book))).toEqual([{ a: '東京\r😀' }]);
});

test('refuses what is not a workbook', async () => {
  await expect(read(fileOf('openpyxl').subarray(0, 3000))).rejects.toThrow('is damaged, or is not an XLSX file');
  await expect(read(zipSync({ 'content.xml': new Uint8Array(1) }))).rejects.toThrow('Save it again as .xlsx or CSV');
  await expect(read(Buffer.from('d0cf11e0a1b11ae1', 'hex'))).rejects.toThrow('an old .xls workbook, or has a password');
});

test('refuses too many rows before it reaches the end', async () => {
  const book = workbookOf({ One: `${'<row><c><v>1</v></c></row>'.repeat(limits.tableRows * 2)}<broken` });
  await expect(read(book)).rejects.toThrow('more than 100,000 rows');
});

test('refuses a small file that would fill the memory', async () => {
  const padding = `<x/>${' '.repeat(MB / 2)}`.repeat((2 * limits.unpackedTableBytes) / MB);
  await expect(read(workbookOf({ One: padding }))).rejects.toThrow('unpacks to more than 250 MB');
  await expect(read(workbookOf({ One: rowOf('x'.repeat(2 * MB)) }))).rejects.toThrow('too long for a cell');

  const oneTextInEveryCell = '<row><c t="s"><v>0</v></c></row>'.repeat(10_000);
  const repeated = workbookOf({ One: oneTextInEveryCell }, `<si><t>${'x'.repeat(30_000)}</t></si>`);
  await expect(read(repeated)).rejects.toThrow('unpacks to more than 250 MB');

  const farApart = workbookOf({ One: '<row><c r="XFD1"><v>1</v></c></row>'.repeat(1000) });
  await expect(read(farApart)).rejects.toThrow('more than 5,000,000 cells');
});

import fc from 'fast-check';
import { strFromU8, unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { readTable } from '../../shared/tables/read.ts';
import { writeTable } from '../../shared/tables/write.ts';
import { valuesOf } from './support.ts';

test('a CSV file has a BOM, and no cell that starts a formula', async () => {
  const rows = [
    ['=1+1', '+A1'],
    ['@SUM(A1)', '-1+A1'],
    ['\t=A1', -12.5],
    ['-1.250,5', null],
    ['Zoë', { a: true }],
  ];
  expect(Buffer.from(await writeTable({ header: ['=a', 'b'], rows }, 'csv', { separator: ';' })).toString()).toBe(
    `\ufeff'=a;b\r\n'=1+1;'+A1\r\n'@SUM(A1);'-1+A1\r\n"'\t=A1";-12.5\r\n"-1.250,5";\r\nZoë;"{""a"":true}"\r\n`,
  );
});

test('a workbook has no formula, keeps types, and cuts a text that Excel would refuse', async () => {
  const bytes = await writeTable(
    { header: ['a', 'b', 'c', 'd'], rows: [['=1+1', -1.125, true, 'x'.repeat(40_000)]] },
    'xlsx',
  );
  expect(strFromU8(unzipSync(bytes)['xl/worksheets/sheet1.xml'])).not.toMatch(/<f[ >]/);
  const table = await readTable(bytes, 'out.xlsx', { columns: { a: 'text', b: 'number', c: 'boolean', d: 'text' } });
  expect(valuesOf(table)).toEqual([{ a: '=1+1', b: -1.125, c: true, d: `${'x'.repeat(32_766)}…` }]);
});

test.each(['csv', 'xlsx'])('a long and wide table keeps each cell in its place in %s', async (format) => {
  const cellsOf = (row) => Array.from({ length: 30 }, (_, column) => `r${row}c${column}`);
  const [header, ...rows] = Array.from({ length: 2500 }, (_, row) => cellsOf(row));
  const table = await readTable(await writeTable({ header, rows }, format), `out.${format}`, {});
  expect(table.rows.map(({ cells }) => cells)).toEqual(rows);
});

const pieces = [...'a1 ,;|\t\r\n"\'=+-@<&é😀\x01', '_x000D_', '&amp;', 'sep='];
const text = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((parts) => parts.join(''));

test.each([['csv'], ['csv', ';'], ['tsv'], ['xlsx']])(
  'what is written as %s %s is read back',
  async (format, separator) => {
    const header = ['id', 'a, b', 'c'];
    const readsBack = fc.asyncProperty(
      fc.array(fc.tuple(fc.constant('x'), text, text), { maxLength: 4 }),
      async (rows) => {
        const table = await readTable(await writeTable({ header, rows }, format, { separator }), `out.${format}`, {});
        expect([table.format, table.header, table.rows.map(({ cells }) => cells)]).toEqual([format, header, rows]);
      },
    );
    await fc.assert(readsBack, { seed: 1, numRuns: 200 });
  },
);

import { expect, test } from 'vitest';
import { typeRecords } from '../../shared/tables/records.ts';
import { readColumn, valuesOf } from './support.ts';

test.each(
  Object.entries({
    '18,000.25': 18000.25,
    '18.000,25': 18000.25,
    '18\u202f000,25': 18000.25,
    "18'000.25": 18000.25,
    '12,34,567': 1234567,
    '1.234.567': 1234567,
    '0,125': 0.125,
    '1234.567': 1234.567,
    '.5': 0.5,
    '(12.50)': -12.5,
    '12.50-': -12.5,
    '−3': -3,
    '-$1,200.00': -1200,
    '($5)': -5,
    '12,50 €': 12.5,
    'CHF 7': 7,
    '1.1%': 0.011,
    '1.5E+3': 1500,
    '１２': 12,
  }),
)('%s is the number %d', async (text, value) => {
  expect(await readColumn('number', [text])).toEqual([value]);
});

test.each(['1,2,3', '12 34', '1.2.3', 'about 5', '5k', '--5', '(-5)', '-', '$', '0x10', 'NaN', '1e999', '5²'])(
  '%s is not a number',
  async (text) => {
    expect(await readColumn('number', [text])).toEqual([`Line 2, column "a": "${text}" is not a number.`]);
  },
);

test('a number that would lose digits is a problem', async () => {
  expect(await readColumn('number', ['12345678901234567890'])).toEqual([expect.stringContaining('too many digits')]);
});

test.each([
  ...['2026-01-31', '2026/1/31', '20260131', '31.01.2026', '1/31/26', '31-Jan-26', '31JAN2026', '46053'],
  ...['January 31st, 2026', 'Sat, 31 Jan 2026', '31. Januar 2026', '31 janv. 2026', '31 de enero de 2026'],
  ...['2026-01-31T23:30:00.000-08:00', '1/31/2026 11:30 PM'],
])('%s is 2026-01-31', async (text) => {
  expect(await readColumn('date', [text])).toEqual(['2026-01-31']);
});

test.each(['2026-02-29', '31/04/2026', '13/13/2026', '0 Jan 2026', '5 Foo 2026', 'Jan 2026', '2026', '5/1', 'soon'])(
  '%s is not a date',
  async (text) => {
    expect(await readColumn('date', [text])).toEqual([`Line 2, column "a": "${text}" is not a date.`]);
  },
);

test('another cell of the column, or the setting, decides what can be read in two ways', async () => {
  expect(await readColumn('date', ['05/01/2026', '13/01/2026'])).toEqual(['2026-01-05', '2026-01-13']);
  expect(await readColumn('date', ['05/01/2026', '01/13/2026'])).toEqual(['2026-05-01', '2026-01-13']);
  expect(await readColumn('date', ['05/01/2026', '01/13/2026'], { dateOrder: 'dmy' })).toEqual([
    '2026-01-05',
    'Line 3, column "a": "01/13/2026" is not a date with `dateOrder` set to "dmy".',
  ]);
  expect(await readColumn('number', ['1,250', '3.5'])).toEqual([1250, 3.5]);
  expect(await readColumn('number', ['1,250', '3,5'])).toEqual([1.25, 3.5]);
  expect(await readColumn('number', ['1.250'], { decimal: ',' })).toEqual([1250]);
});

test('what nothing decides is refused, with the setting that would', async () => {
  await expect(readColumn('date', ['01/01/2026', '05/01/2026', '2026-01-13'])).rejects.toThrow(
    'in.tsv, column "a": "05/01/2026" (line 3) can be read in two ways, and no other cell of the column settles it. ' +
      'Set `dateOrder` to "dmy" for 2026-01-05, or to "mdy" for 2026-05-01.',
  );
  await expect(readColumn('number', ['1,250', '7'])).rejects.toThrow(
    'Set `decimal` to "." for 1250, or to "," for 1.25.',
  );
  await expect(readColumn('date', ['05/01/2026', '13/01/2026', '01/13/2026'])).rejects.toThrow(
    'has both "13/01/2026" (line 3) and "01/13/2026" (line 4)',
  );
});

test('reads the usual words for yes and no', async () => {
  expect(await readColumn('boolean', ['TRUE', 'Yes', '1', 'n', 'FALSCH', 'maybe'])).toEqual([
    ...[true, true, true, false, false],
    'Line 7, column "a": "maybe" is not yes, no, true or false.',
  ]);
});

test('a list of objects is typed as a file is', () => {
  const records = [{ id: 7, amount: 1.125 }, { ID: '008', amount: '2,5', note: null }, { id: ['x'] }, 'text'];
  const table = typeRecords(records, { columns: { id: 'text', amount: 'number' } });
  expect(table.header).toEqual(['id', 'amount', 'ID', 'note']);
  expect(table.rows.slice(0, 2)).toEqual([
    { line: 1, cells: ['7', '1.125', '', ''], values: { id: '7', amount: 1.125 } },
    { line: 2, cells: ['', '2,5', '008', ''], values: { id: '008', amount: 2.5 } },
  ]);
  expect(table.rows.slice(2).map(({ problem }) => problem)).toEqual([
    'Item 3, column "id": it is a list or an object, not one value. Item 3, column "amount": it is empty.',
    'Item 4 is not an object with a field for each column.',
  ]);
  expect(() => typeRecords([{ on: '05/01/2026' }], { columns: { on: 'date' } })).toThrow('(item 1) can be read in two');
});

test('without columns, the objects of a list are kept as they are', () => {
  const records = [{ id: 7, lines: [{ amount: 1 }] }];
  expect(valuesOf(typeRecords(records, {}))).toEqual(records);
});

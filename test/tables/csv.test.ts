import { expect, test } from 'vitest';
import { InputError } from '../../shared/core/errors.ts';
import { limits } from '../../shared/core/limits.ts';
import { readTable } from '../../shared/tables/read.ts';
import { readText, valuesOf } from './support.ts';

const columns = { id: 'text', memberName: 'text', amount: 'number' };
const claims = [
  { id: '007', memberName: 'Müller, Zoë', amount: 12.5 },
  { id: '8', memberName: 'Ann', amount: 3 },
];

test.each([
  ['commas', 'id,memberName,amount\n007,"Müller, Zoë",12.5\n8,Ann,3', [2, 3]],
  ['semicolons and a BOM', '\ufeff"id";memberName;amount\r\n007;Müller, Zoë;12,5\r\n8;Ann;3\r\n', [2, 3]],
  ['tabs', 'id\tx\tmemberName\tamount\n007\t\tMüller, Zoë\t12.5\n8\t\tAnn\t3\n', [2, 3]],
  ['bars and mixed line ends', 'id|memberName|amount\r\n007|Müller, Zoë|12.5\r8|Ann|3\n\x1a', [2, 3]],
  ['a sep= line', 'sep=~\nid~memberName~amount\n007~Müller, Zoë~12.5\n8~Ann~3', [3, 4]],
  ['a formula that keeps zeros', 'id,memberName,amount\n="007","Müller, Zoë",12.5\n"=""8""",Ann,3', [2, 3]],
  ['empty rows', '\nid,memberName,amount\n,,\n007,"Müller, Zoë",12.5\n \n\n8,Ann,3\n,,\n', [4, 7]],
  ['notes', 'Claims, by id, 2026\n"Two\nlines"\nid;memberName;amount\n007;Müller, Zoë;12.5\n8;Ann;3', [5, 6]],
  ['other spellings and spaces', 'AMOUNT, ID , Member Name\n12.5, 007 , "Müller, Zoë"\n3, 8, Ann,,', [2, 3]],
])('reads a file with %s', async (_, text, lines) => {
  const table = await readText(text, { columns });
  expect(valuesOf(table)).toEqual(claims);
  expect(table.rows.map(({ line, problem }) => problem ?? line)).toEqual(lines);
});

test('gives the header and the cells as written, with the columns that were not asked for', async () => {
  expect(
    await readText('Total;Note;;\n1.250,50;5" nail;;', { columns: { sum: { type: 'number', header: 'total' } } }),
  ).toEqual({
    format: 'csv',
    separator: ';',
    header: ['Total', 'Note'],
    rows: [{ line: 2, cells: ['1.250,50', '5" nail'], values: { sum: 1250.5 } }],
  });
});

test.each([
  ['a padded title', 'Claims,,\nMade,today,\na,b,c\n1,,3', { a: '1', b: '', c: '3' }],
  ['a heading over the headers', 'Who,,What,\na,b,c,d\n1,2,3,4', { a: '1', b: '2', c: '3', d: '4' }],
  ['blank and repeated headers', ',a,a\n0,1,2', { 'column 1': '0', a: '1', 'a (3)': '2' }],
  ['a header that objects inherit', '__proto__,b\n1,2', JSON.parse('{"__proto__": "1", "b": "2"}')],
  ['one column', 'a\n007', { a: '007' }],
])('without columns, every column is text: %s', async (_, text, values) => {
  expect(valuesOf(await readText(text))).toEqual([values]);
});

test('a bad row has a problem, and the others are read', async () => {
  const text = 'id,memberName,amount\n1,,n/a\n2,Lee, Ann,5\nid,memberName,amount\n3,Bo\n4,Cy,5';
  expect((await readText(text, { columns })).rows.map(({ problem }) => problem)).toEqual([
    'Line 2, column "memberName": it is empty. Line 2, column "amount": "n/a" is not a number.',
    'Line 3 has 4 cells, but the header has 3. Put quotes around a cell that contains the separator.',
    'Line 4 repeats the header.',
    'Line 5, column "amount": it is empty.',
    undefined,
  ]);
});

test('an optional column may be empty or missing', async () => {
  const optional = { type: 'number', optional: true };
  const { rows } = await readText('a,b\nx,', { columns: { a: 'text', b: optional, c: optional } });
  expect(rows).toEqual([{ line: 2, cells: ['x', ''], values: { a: 'x', b: null, c: null } }]);
});

test.each([
  ['windows-1252', Buffer.from('a;b\nMüller;5', 'latin1')],
  ['utf-16', Buffer.from('\ufeffa\tb\nMüller\t5', 'utf16le')],
])('%s is read once the encoding is set', async (encoding, bytes) => {
  await expect(readTable(bytes, 'in.csv', {})).rejects.toThrow(new RegExp(`set \`encoding\`.*${encoding}`));
  expect(valuesOf(await readTable(bytes, 'in.csv', { encoding }))).toEqual([{ a: 'Müller', b: '5' }]);
});

test.each([
  ['\n,,\n', { columns }, 'in.csv is empty.'],
  ['Title\nid,name,amount\n1,a,2', { columns }, 'has no column "memberName". Line 2 has "id", "name", "amount".'],
  ['id~memberName~amount', { columns }, 'set `separator`'],
  ['id,Amount,member name,AMOUNT', { columns }, 'header of both column 2 and column 4'],
  ['a,b;c\n1,2;3', {}, 'separated by "," or by ";". Set `separator`'],
  ['a,b\n1,2,3\n4,5,6', {}, 'header on line 1 or on line 2. Set `columns`'],
  ['a,b\n1,2\n3,"open\n4,5', {}, 'quote on line 3 that is not closed'],
  ['a,b\n1,"open\n2,"closed"\n3,4', {}, 'quote on line 2 that is not closed'],
  ['a\0,\0b\0', {}, 'is not a CSV, TSV or XLSX file'],
])('refuses %j', async (text, options, message) => {
  const error = await readText(text, options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(message);
});

test('reads as many rows as the limit, and refuses one more', async () => {
  const full = `Title\na,b\n${'x,y\n'.repeat(limits.tableRows)}`;
  expect((await readText(full)).rows).toHaveLength(limits.tableRows);
  await expect(readText(`${full}x,y`)).rejects.toThrow('more than 100,000 rows');
});

test('refuses a long file before it reaches the end', async () => {
  const brokenAtTheEnd = `a,b\n${'x,y\n'.repeat(limits.tableRows * 2)}"open`;
  await expect(readText(brokenAtTheEnd)).rejects.toThrow('more than 100,000 rows');
});

test('refuses too many cells, empty lines and bytes', async () => {
  await expect(readText(`a${'\n'.repeat(2_000_000)}`)).rejects.toThrow('more empty lines than');
  await expect(readText(`${'a,'.repeat(999)}a\n${'x\n'.repeat(5001)}`)).rejects.toThrow('more than 5,000,000 cells');
  await expect(readTable(Buffer.alloc(limits.tableBytes + 1), 'in.csv', {})).rejects.toThrow('larger than 50 MB');
});

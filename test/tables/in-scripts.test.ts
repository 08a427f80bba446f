import { expect, test } from 'vitest';
import { responseOf, valueOf } from '../support/engine.ts';

const uploads = { 'claims.csv': 'Claims\nID;Amount\n007;1.250,5\n8;many\n' };

test.each(['csv', 'tsv', 'xlsx'])('a flow script reads an upload, and writes it as %s', async (format) => {
  const exec = () => {
    const columns = { id: 'text', amount: 'number' };
    const { rows } = Tables.readTable('uploads/claims.csv', { columns });
    const path = `downloads/out.${dictionary.format}`;
    const written = rows.map(({ values, problem }) => [values.id, values.amount, problem]);
    Tables.writeTable(path, { header: ['id', 'amount', 'problem'], rows: written });
    const again = Tables.readTable(path);
    return [again.format, ...again.rows.map(({ cells }) => cells)];
  };
  expect(await responseOf(exec, { uploads, inputs: { format } })).toEqual([
    format,
    ['007', '1250.5', ''],
    ['8', '', 'Line 4, column "amount": "many" is not a number.'],
  ]);
});

test('a page script can catch each failure', async () => {
  const run = async () => {
    const { readTable, writeTable } = require('system/tables');
    const table = { header: ['a'], rows: [] };
    const attempts = [
      () => readTable('uploads/none.csv'),
      () => readTable('uploads/claims.csv', { columns: { member: 'text' } }),
      () => readTable('uploads/claims.csv', { columns: { id: 'txt' } }),
      () => readTable('uploads/claims.csv', { encoding: 'ansi' }),
      () => writeTable('uploads/out.csv', table),
      () => writeTable('downloads/out.xls', table),
      () => writeTable('downloads/out.csv', { ...table, rows: [{ a: 1 }] }),
      () => writeTable('downloads/out.csv', { ...table, rows: Array(100_001).fill([1]) }),
    ];
    return attempts.map((attempt) => {
      try {
        return attempt();
      } catch (error) {
        return error.code ?? error.message;
      }
    });
  };
  expect(await valueOf(run, { uploads })).toEqual([
    'ENOENT',
    expect.stringContaining('uploads/claims.csv has no column "member". Line 2 has "ID", "Amount".'),
    expect.stringContaining('options.columns.id: must be text, number, date or boolean'),
    expect.stringContaining('options.encoding: must be an encoding'),
    'EROFS',
    expect.stringContaining('must end in .csv, .tsv or .xlsx'),
    'table.rows.0: must be a list of cells.',
    expect.stringContaining('more than 100,000 rows'),
  ]);
});

test("a credential is written to a workbook as its token's name", async () => {
  const run = async () => {
    const { readTable, writeTable } = require('system/tables');
    writeTable('downloads/out.xlsx', { header: ['a'], rows: [['##PASSWORD##']] });
    return [...readTable('downloads/out.xlsx').rows[0].values.a].join(' ');
  };
  expect(await valueOf(run, { credentials: { PASSWORD: 'hunter2' } })).toBe('# # P A S S W O R D # #');
});

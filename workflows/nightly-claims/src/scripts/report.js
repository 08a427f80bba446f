import Papa from 'papaparse';
import Files from 'system/files';
import { recordedResult, rows } from './rows.js';

/** Writes downloads/results.csv, with a line for each row of the upload. */
export function exec() {
  const data = rows().map(({ result, ...row }) => ({
    ...row,
    ...(result ?? recordedResult(row) ?? { status: 'not sent' }),
  }));
  const fields = ['id', 'member', 'date', 'amount', 'status', 'reference', 'reason', 'screenshot', 'run'];
  // A spreadsheet would run a cell that starts with one of these.
  const csv = Papa.unparse({ fields, data }, { escapeFormulae: /^\s*[=+\-@\t\r]/, quotes: true });
  // With the BOM, Excel reads it as UTF-8.
  Files.writeFileSync('downloads/results.csv', `\uFEFF${csv}\r\n`);
}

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
  // A spreadsheet would treat a cell that starts with one of these characters as a formula.
  const csv = Papa.unparse({ fields, data }, { escapeFormulae: /^\s*[=+\-@\t\r]/, quotes: true });
  // The byte order mark makes Excel read the file as UTF-8.
  Files.writeFileSync('downloads/results.csv', `\uFEFF${csv}\r\n`);
}

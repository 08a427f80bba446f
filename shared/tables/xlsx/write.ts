import writeExcelFile from 'write-excel-file/node';
import { escapeText } from './strings.ts';

/** Excel calls a workbook damaged if a cell has more characters than this. */
const longestCell = 32_767;

function textCell(text: string): string {
  return escapeText(text.length > longestCell ? `${text.slice(0, longestCell - 1).toWellFormed()}…` : text);
}

/** Text is stored as text, so it is never a formula, whatever it starts with. */
export function writeXlsx(rows: (string | number | boolean)[][]): Promise<Uint8Array> {
  const cells = rows.map((row) => row.map((value) => (typeof value === 'string' ? textCell(value) : value)));
  return writeExcelFile(cells, { stickyRowsCount: 1 }).toBuffer();
}

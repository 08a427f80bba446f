// Turns what a sheet stores for a cell into its value, and the text that Excel shows for it.
import { format as formatNumber, getFormatDateInfo, isDateFormat } from 'numfmt';
import { dateOfSerial } from '../dates.ts';
import type { Cell } from '../table.ts';
import { unescapeText } from './strings.ts';
import type { Workbook } from './workbook.ts';

export interface StoredCell {
  type: string;
  style: number;
  value?: string;
  hasFormula?: boolean;
}

const daysFrom1900To1904 = 1462;
const formatOptions = { throws: false, nbsp: false };

function numberCell(stored: string, format: string | undefined, { countsFrom1904 }: Workbook): Cell {
  const exact = Number(stored);
  if (!Number.isFinite(exact)) return stored;
  // Excel keeps 15 digits of a fraction, so a sum that is stored as 0.30000000000000004 is 0.3.
  const number = Number.isInteger(exact) ? exact : Number(exact.toPrecision(15));
  if (!format) return { shown: /^\d+$/.test(stored) ? stored : String(number), number };
  if (!isDateFormat(format)) return { shown: formatNumber(format, number, formatOptions).trim(), number };

  // A date is given no number, because Excel makes dates of what was typed as 1.5 or 3/4.
  const { year, month, day } = getFormatDateInfo(format);
  const isDay = year || month || day;
  const serial = isDay && countsFrom1904 ? exact + daysFrom1900To1904 : exact;
  return { shown: formatNumber(format, serial, formatOptions), date: isDay ? dateOfSerial(serial) : undefined };
}

export function cellOf({ type, style, value, hasFormula }: StoredCell, workbook: Workbook): Cell {
  if (hasFormula && !value && type !== 'str')
    return { shown: '', fault: 'its formula has no saved result; open the file in a spreadsheet program and save it' };
  if (!value) return '';
  switch (type) {
    case 's':
      return workbook.strings[Number(value)] ?? { shown: '', fault: 'its text is missing from the file' };
    case 'b':
      return value === '1' || value === 'true' ? 'TRUE' : 'FALSE';
    case 'e':
      return { shown: value, fault: `it has the error ${value}` };
    case 'n':
      return numberCell(value, workbook.formats[style], workbook);
    case 'str':
      return unescapeText(value);
    default:
      return value;
  }
}

// Splits a CSV or TSV file into rows.
import { CsvError, parse, type Options } from 'csv-parse/sync';
import type { TableOptions } from '../contract/table.ts';
import { InputError } from '../core/errors.ts';
import { lineEnding } from '../core/text.ts';
import { declaredColumns } from './columns.ts';
import { unescapeFormula } from './formulas.ts';
import { bestHeader, commonestWidth } from './header.ts';
import { headerSearchRows, sizeGuard, tallestSheet, widestRow } from './size.ts';
import { isFilled, type SourceRow } from './table.ts';

/** What the parser gives with `raw`, which its types do not describe. */
interface RawRecord {
  record: string[];
  raw: string;
}

const separators = [',', ';', '\t', '|'];
const sampleLength = 256 * 1024;
/** Excel's own way to name the separator, on the first line. */
const separatorLine = /^"?sep=([^"\r\n])"?(?=[\r\n])/i;

const lenient: Options = {
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
  // A line of nothing but separators must not fill the memory.
  ignore_last_delimiters: widestRow,
};

function decode(bytes: Uint8Array, fileName: string, encoding = 'utf-8'): string {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new InputError(
      `${fileName} is not ${encoding} text. Save it as "CSV UTF-8", or set \`encoding\`: Excel's plain "CSV" is often windows-1252, and its "Unicode Text" is utf-16.`,
      { cause },
    );
  }
}

function firstRows(text: string, delimiter: string): SourceRow[] {
  // The sample may end inside a quoted cell.
  const records = parse(text.slice(0, sampleLength), {
    ...lenient,
    delimiter,
    to: headerSearchRows,
    skip_records_with_empty_values: true,
    skip_records_with_error: true,
  });
  return records.map((cells, index) => ({ line: index + 1, cells }));
}

/** The best separator shows the most of the columns asked for, and then gives the most rows of one width. */
function findSeparator(text: string, fileName: string, options: TableOptions): string {
  const columns = declaredColumns(options);
  const usual = /\.(tsv|tab)$/i.test(fileName) ? '\t' : ',';
  const scored = [...new Set([usual, ...separators])].map((separator) => {
    const rows = firstRows(text, separator);
    const { index, found } = bestHeader(rows, columns);
    const widths = rows.map(({ cells }) => cells.length);
    // A separator that does not split the known header is only something that the cells contain.
    const shape = commonestWidth(found.length > 0 && widths[index] === 1 ? [] : widths);
    return { separator, named: found.length, ...shape };
  });
  type Scored = (typeof scored)[number];
  const compare = (a: Scored, b: Scored): number => b.named - a.named || b.count - a.count || b.width - a.width;
  const [best, next] = scored.sort(compare) as [Scored, Scored];
  if (best.count > 0 && best.separator !== '\t' && compare(best, next) === 0)
    throw new InputError(
      `${fileName} may be separated by ${JSON.stringify(best.separator)} or by ${JSON.stringify(next.separator)}. Set \`separator\` to one of them.`,
    );
  return best.separator;
}

function splitRows(text: string, fileName: string, delimiter: string): SourceRow[] {
  const rows: SourceRow[] = [];
  const countRow = sizeGuard(fileName);
  let line = 1;
  let emptyRows = 0;
  const unclosedQuote = (): InputError =>
    new InputError(
      `${fileName} has a quote on line ${line} that is not closed. Close it, and write a quote inside a quoted cell as "".`,
    );

  function add({ record: cells, raw }: RawRecord): null {
    const broken = cells.filter((cell) => /[\r\n]/.test(cell));
    if (cells.some(isFilled)) {
      countRow(cells.length);
      rows.push({ line, cells: cells.map(unescapeFormula) });
    } else if (++emptyRows > tallestSheet)
      throw new InputError(`${fileName} has more empty lines than a spreadsheet has rows. Delete them.`);
    // The parser lets a stray quote pass, which is harmless unless the cell has swallowed the next line.
    if (broken.some((cell) => !raw.includes(`"${cell.replaceAll('"', '""')}"`))) throw unclosedQuote();
    line += 1 + (broken.join(' ').match(lineEnding)?.length ?? 0);
    return null;
  }

  try {
    parse(text, { ...lenient, delimiter, raw: true, on_record: (record) => add(record as unknown as RawRecord) });
  } catch (error) {
    throw error instanceof CsvError ? unclosedQuote() : error;
  }
  return rows;
}

export function readCsv(
  bytes: Uint8Array,
  fileName: string,
  options: TableOptions,
): { separator: string; rows: SourceRow[] } {
  const whole = decode(bytes, fileName, options.encoding);
  if (whole.includes('\0'))
    throw new InputError(
      `${fileName} is not a CSV, TSV or XLSX file. If it is text, set \`encoding\`, such as utf-16.`,
    );
  // Old Windows programs end a file with Ctrl-Z.
  const text = whole.slice(0, whole.endsWith('\x1a') ? -1 : undefined).replace(separatorLine, '');
  const separator = options.separator ?? separatorLine.exec(whole)?.[1] ?? findSeparator(text, fileName, options);
  return { separator, rows: splitRows(text, fileName, separator) };
}

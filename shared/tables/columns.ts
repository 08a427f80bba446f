// Matches the columns that were asked for with a row of headers.
import type { ColumnType, TableOptions } from '../contract/table.ts';
import { InputError } from '../core/errors.ts';

export interface Column {
  name: string;
  header: string;
  type: ColumnType;
  optional: boolean;
}

export interface PlacedColumn extends Column {
  /** Its position in a row, or -1 if the table lacks it. */
  index: number;
}

export function declaredColumns({ columns = {} }: TableOptions): Column[] {
  return Object.entries(columns).map(([name, declared]) => {
    const { type, header = name, optional = false } = typeof declared === 'string' ? { type: declared } : declared;
    return { name, header, type, optional };
  });
}

/** Makes `Member ID`, `member_id` and `memberId` the same. */
export function headerKey(header: string): string {
  const lower = header.normalize('NFKC').toLowerCase();
  return lower.replace(/[\s_.:*\p{Pd}\p{Cf}]/gu, '') || lower.trim();
}

export function columnsAmong(headers: string[], columns: Column[]): Column[] {
  const keys = new Set(headers.map(headerKey));
  return columns.filter(({ header }) => keys.has(headerKey(header)));
}

export function placeColumns(headers: string[], columns: Column[], source: string): PlacedColumn[] {
  const keys = headers.map(headerKey);
  return columns.map((column) => {
    const key = headerKey(column.header);
    const alike = [...keys.keys()].filter((index) => keys[index] === key);
    const exact = alike.filter((index) => headers[index] === column.header);
    const [index = -1, other] = exact.length === 1 ? exact : alike;
    if (other !== undefined)
      throw new InputError(
        `${source} has "${column.header}" as the header of both column ${index + 1} and column ${other + 1}. Rename one of them.`,
      );
    return { ...column, index };
  });
}

/** Makes a text column of each header. A blank or repeated header is named by its position, so that no cell is lost. */
export function textColumns(headers: string[]): PlacedColumn[] {
  const taken = new Set<string>();
  return headers.map((header, index) => {
    let name = header || `column ${index + 1}`;
    while (taken.has(name)) name = `${name} (${index + 1})`;
    taken.add(name);
    return { name, header: name, type: 'text', optional: true, index };
  });
}

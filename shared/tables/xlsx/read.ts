// Chooses a workbook's sheet, and reads its rows.
import type { TableOptions } from '../../contract/table.ts';
import { asError, InputError } from '../../core/errors.ts';
import { declaredColumns } from '../columns.ts';
import { bestHeader } from '../header.ts';
import { headerSearchRows } from '../size.ts';
import type { SourceRow } from '../table.ts';
import { Archive } from './archive.ts';
import { readSheet } from './sheet.ts';
import { openWorkbook, type Sheet, type Workbook } from './workbook.ts';

const namesOf = (sheets: Sheet[]): string => sheets.map(({ name }) => JSON.stringify(name)).join(', ');

function namedSheet({ archive, sheets }: Workbook, wanted: string | number): Sheet {
  const key = String(wanted).trim().toLowerCase();
  // YAML makes a number of a name such as 2026.
  const byPosition = typeof wanted === 'number' ? sheets.filter(({ isHidden }) => !isHidden)[wanted - 1] : undefined;
  const sheet = byPosition ?? sheets.find(({ name }) => name.trim().toLowerCase() === key);
  if (sheet) return sheet;
  throw new InputError(
    `${archive.fileName} has no sheet ${JSON.stringify(wanted)}. Set \`sheet\` to one of: ${namesOf(sheets)}.`,
  );
}

/** Returns the one visible sheet that has the columns, or that has anything if no columns were asked for. */
async function onlySheet(workbook: Workbook, options: TableOptions): Promise<Sheet | undefined> {
  const visible = workbook.sheets.filter(({ isHidden }) => !isHidden);
  if (visible.length < 2) return visible[0] ?? workbook.sheets[0];
  const columns = declaredColumns(options);
  const filled: { sheet: Sheet; named: number; fits: boolean }[] = [];
  for (const sheet of visible) {
    const rows = await readSheet(workbook, sheet, headerSearchRows);
    const { found } = bestHeader(rows, columns);
    const fits = columns.every((column) => column.optional || found.includes(column));
    if (rows.length > 0) filled.push({ sheet, named: found.length, fits });
  }
  const fitting = filled.filter(({ fits }) => fits).map(({ sheet }) => sheet);
  if (fitting.length > 1)
    throw new InputError(
      `${workbook.archive.fileName} has several sheets that may be meant. Set \`sheet\` to one of: ${namesOf(fitting)}.`,
    );
  // If none fits, the nearest one gives the best message about what is missing.
  return fitting[0] ?? filled.sort((a, b) => b.named - a.named)[0]?.sheet;
}

export async function readXlsx(bytes: Uint8Array, fileName: string, options: TableOptions): Promise<SourceRow[]> {
  try {
    const workbook = await openWorkbook(await Archive.open(bytes, fileName));
    const sheet = options.sheet ? namedSheet(workbook, options.sheet) : await onlySheet(workbook, options);
    return sheet ? await readSheet(workbook, sheet) : [];
  } catch (cause) {
    throw unreadable(fileName, cause);
  }
}

export async function* visibleSheets(
  bytes: Uint8Array,
  fileName: string,
): AsyncGenerator<{ name: string; rows: SourceRow[] }> {
  try {
    const workbook = await openWorkbook(await Archive.open(bytes, fileName));
    for (const sheet of workbook.sheets)
      if (!sheet.isHidden) yield { name: sheet.name, rows: await readSheet(workbook, sheet) };
  } catch (cause) {
    throw unreadable(fileName, cause);
  }
}

function unreadable(fileName: string, cause: unknown): InputError {
  if (cause instanceof InputError) return cause;
  const reason = asError(cause).message.replace(/\.$/, '');
  return new InputError(`${fileName} is damaged, or is not an XLSX file (${reason}). Save it again as .xlsx or CSV.`, {
    cause,
  });
}

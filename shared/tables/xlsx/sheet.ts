import { sizeGuard, widestRow } from '../size.ts';
import { isFilled, shown, type Cell, type SourceRow } from '../table.ts';
import { cellOf, type StoredCell } from './cell.ts';
import { RichText } from './strings.ts';
import type { Sheet, Workbook } from './workbook.ts';

/** Returns 0 for `A7`, and 27 for `AB7`. */
function columnOf(address: string): number {
  let column = 0;
  for (const letter of /^[A-Z]*/.exec(address)?.[0] ?? '') column = column * 26 + parseInt(letter, 36) - 9;
  return column - 1;
}

/** Returns the rows that are not empty. It stops soon after it has `enough` of them. */
export async function readSheet(workbook: Workbook, { path }: Sheet, enough = Infinity): Promise<SourceRow[]> {
  const { archive } = workbook;
  const countRow = sizeGuard(archive.fileName);
  const richText = new RichText();
  const rows: SourceRow[] = [];
  let cells: Cell[] = [];
  let line = 0;
  let column = -1;
  let stored: StoredCell = { type: 'n', style: 0 };

  function addCell(): void {
    const cell = cellOf(stored, workbook);
    if (cell === '') return;
    if (column < 0 || column >= widestRow) throw new Error(`row ${line} has a cell outside the sheet`);
    // One stored text can fill any number of cells.
    if (stored.type === 's') archive.spend(shown(cell).length);
    while (cells.length < column) cells.push('');
    cells[column] = cell;
  }

  await archive.parse(path, {
    open(name, attribute) {
      // A row or a cell that gives no address follows the one before it.
      if (name === 'row') {
        line = Number(attribute('r')) || line + 1;
        column = -1;
        cells = [];
      } else if (name === 'c') {
        const address = attribute('r');
        column = address ? columnOf(address) : column + 1;
        stored = { type: attribute('t') ?? 'n', style: Number(attribute('s') ?? 0) };
      } else richText.open(name);
    },
    close(name, text) {
      if (name === 'v') stored.value = text;
      else if (name === 'f') stored.hasFormula = true;
      else if (name === 'is') stored.value = richText.take();
      else if (name === 'c') addCell();
      else if (name === 'row' && cells.some(isFilled)) {
        countRow(cells.length);
        rows.push({ line, cells });
      } else richText.close(name, text);
    },
    isDone: () => rows.length >= enough,
  });
  return rows;
}

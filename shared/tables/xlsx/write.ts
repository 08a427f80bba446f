import writeExcelFile from 'write-excel-file/node';

export function writeXlsx(rows: (string | number | boolean)[][]): Promise<Uint8Array> {
  return writeExcelFile(rows, { stickyRowsCount: 1 }).toBuffer();
}

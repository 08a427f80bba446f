import type { TableOptions } from '../../contract/table.ts';
import { InputError } from '../../core/errors.ts';
import type { SourceRow } from '../table.ts';

export function readXlsx(_bytes: Uint8Array, fileName: string, _options: TableOptions): SourceRow[] {
  throw new InputError(`${fileName} is a workbook, which cannot be read yet. Save it as CSV.`);
}

// Turns a file into text for the model: a PDF, a workbook, or text as editors and Excel save it.
import { isUtf8 } from 'node:buffer';
import { systemClock } from '../core/clock.ts';
import { formatDuration } from '../core/duration.ts';
import { InputError, LimitError } from '../core/errors.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { placeholderPrefix } from '../credentials/placeholder.ts';
import { pdfText } from '../sandbox/host/pdf.ts';
import { shown, type Cell } from '../tables/table.ts';

type Mask = (text: string) => string;

/** Goes by the content, because a portal's file names often mislead. Credentials are masked before anything is quoted. */
export async function fileText(bytes: Buffer, name: string, mask: Mask, signal: AbortSignal): Promise<string> {
  if (/^\s*%PDF-/.test(bytes.toString('utf8', 0, 1024))) return mask(await pagesOf(bytes, name, signal));
  const { isWorkbook } = await import('../tables/read.ts');
  return isWorkbook(bytes, name) ? sheetsOf(bytes, name, mask) : plainText(bytes, name, mask);
}

async function pagesOf(bytes: Buffer, name: string, signal: AbortSignal): Promise<string> {
  const tooSlow = (): Error => new LimitError(`${name} takes over ${formatDuration(limits.modelPdfMs)} to read.`);
  using limit = systemClock.deadline(limits.modelPdfMs, tooSlow);
  const { pages, isDamaged } = await pdfText(bytes, name, AbortSignal.any([signal, limit.signal]));
  const noText = '[This page has no text. It is blank, or a scanned picture.]';
  const parts = pages.map((text, index) => `[Page ${index + 1} of ${pages.length}]\n${text || noText}`);
  return [...(isDamaged ? ['[This PDF is damaged, so text may be missing.]'] : []), ...parts].join('\n\n');
}

async function sheetsOf(bytes: Buffer, name: string, mask: Mask): Promise<string> {
  const { visibleSheets } = await import('../tables/xlsx/read.ts');
  const lines: string[] = [];
  let length = 0;
  for await (const sheet of visibleSheets(bytes, name)) {
    lines.push(`[Sheet ${mask(sheet.name)}. A line is a row's number, and then its cells, with tabs between them.]`);
    for (const { line, cells } of sheet.rows) {
      const text = [line, ...cells.map((cell) => cellText(cell, mask))].join('\t');
      length += text.length;
      if (length > limits.modelFileBytes)
        throw new LimitError(
          `${name} has more text than the ${formatBytes(limits.modelFileBytes)} that this tool takes.`,
        );
      lines.push(text);
    }
  }
  return lines.join('\n');
}

function cellText(cell: Cell, mask: Mask): string {
  const text = mask(shown(cell));
  const { date = text } = typeof cell === 'string' ? {} : cell;
  // A date such as 7/2/26 can be read in two ways.
  if (!text.includes(date)) return `${text} (${date})`;
  return /[\t\r\n]/.test(text) ? JSON.stringify(text) : text;
}

function plainText(bytes: Buffer, name: string, mask: Mask): string {
  const marked = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  const encoding = marked ?? (isUtf8(bytes) ? 'utf-8' : 'windows-1252');
  const text = mask(new TextDecoder(encoding).decode(bytes));
  if (text.includes('\0'))
    throw new InputError(`${name} is not text, a PDF or an XLSX workbook, so it cannot be read.`);
  if (encoding !== 'windows-1252') return text;
  // A credential with accents in UTF-8 would be garbled here, and so not masked.
  if (mask(bytes.toString()).split(placeholderPrefix).length > text.split(placeholderPrefix).length)
    throw new InputError(`${name} mixes UTF-8 with another encoding, so it cannot be read.`);
  // Nothing in a file names its code page, so the model is told of the guess.
  return `[This file is not UTF-8, and is read as windows-1252.]\n${text}`;
}

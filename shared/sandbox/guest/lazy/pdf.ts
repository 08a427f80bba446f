// Reads a PDF's text with pdf.js, inside the isolate and so within the script's limits.
import { Buffer } from 'buffer';
// With this loaded, pdf.js starts no worker.
import 'pdfjs-dist/legacy/build/pdf.worker.mjs';
import { getDocument, VerbosityLevel, type PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { utility } from '../host.ts';
import { faults } from '../pdf-console.ts';
import type { PdfOptions } from '../libraries.ts';

/** Gives pdf.js the character maps that Chinese, Japanese and Korean text needs. Text needs none of its other files. */
class CharacterMaps {
  async fetch({ filename }: { filename: string }): Promise<Uint8Array> {
    return new Uint8Array(Buffer.from(utility({ op: 'loadCharacterMap', name: filename }), 'base64'));
  }
}

let queue: Promise<unknown> = Promise.resolve();

/** Documents take turns, so that a logged fault belongs to the one that is being read. */
export function readPages(bytes: Uint8Array, name: string, options: PdfOptions): Promise<string[]> {
  const pages = queue.then(() => read(bytes, name, options));
  queue = Promise.allSettled([pages]).then(() => undefined);
  return pages;
}

async function read(bytes: Uint8Array, name: string, { password, partial }: PdfOptions): Promise<string[]> {
  const task = getDocument({
    data: new Uint8Array(bytes),
    password,
    BinaryDataFactory: CharacterMaps,
    // Without this, the text after a fault in a page would be dropped silently.
    stopAtErrors: !partial,
    verbosity: VerbosityLevel.INFOS,
    disableFontFace: true,
    useSystemFonts: true,
    useWasm: false,
    isImageDecoderSupported: false,
    isOffscreenCanvasSupported: false,
  });
  const pages: string[] = [];
  let page = 0;
  try {
    const document = await task.promise;
    while (page < document.numPages) {
      page++;
      faults.length = 0;
      pages.push(await textOf(await document.getPage(page)));
      if (!partial && faults[0]) throw new Error(faults[0]);
    }
    return pages;
  } catch (error) {
    if (/allocation failed/.test(String(error)))
      throw new RangeError(`${name} takes too much memory to read.`, { cause: error });
    const damaged = page > 0 && { page };
    throw Object.assign(new Error(explain(error as Error, name, page, password)), { name: 'PdfError', ...damaged });
  } finally {
    await task.destroy();
  }
}

async function textOf(page: PDFPageProxy): Promise<string> {
  const { items } = await page.getTextContent();
  const printed = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
  // What is filled into a form is not part of the page's content.
  const fields = (await page.getAnnotations()) as { fieldName?: string; fieldValue?: string | string[] | null }[];
  const filled = fields
    .filter(({ fieldValue }) => fieldValue?.length)
    .map(({ fieldName, fieldValue }) => `${fieldName}: ${[fieldValue].flat().join(', ')}`);
  page.cleanup();
  return [printed.trim(), ...new Set(filled)].join('\n').trim();
}

function explain(error: Error, name: string, page: number, password?: string): string {
  const reason = error.message.replace(/\.$/, '');
  if (page > 0)
    return `Page ${page} of ${name} is damaged (${reason}). For the text that is left, pass { partial: true }.`;
  if (error.name !== 'PasswordException')
    return `${name} is damaged, or is not a PDF (${reason}). Check that the site sent the whole document, and not an error page.`;
  return password === undefined
    ? `${name} is encrypted. To read it, a script must pass its password: text(path, { password }).`
    : `${name} is encrypted, and the password is wrong.`;
}

// Reads a PDF's text with pdf.js, inside the isolate and so within the script's limits.
import { Buffer } from 'buffer';
// With this loaded, pdf.js starts no worker.
import 'pdfjs-dist/legacy/build/pdf.worker.mjs';
import { getDocument, VerbosityLevel, type PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { utility } from '../host.ts';

/** Gives pdf.js the character maps that Chinese, Japanese and Korean text needs. Text needs none of its other files. */
class CharacterMaps {
  async fetch({ filename }: { filename: string }): Promise<Uint8Array> {
    return new Uint8Array(Buffer.from(utility({ op: 'loadCharacterMap', name: filename }), 'base64'));
  }
}

export async function readPages(bytes: Uint8Array, name: string, password?: string): Promise<string[]> {
  const task = getDocument({
    data: new Uint8Array(bytes),
    password,
    BinaryDataFactory: CharacterMaps,
    // Without this, the text after a fault in a page would be dropped silently.
    stopAtErrors: true,
    verbosity: VerbosityLevel.ERRORS,
    disableFontFace: true,
    useSystemFonts: true,
    useWasm: false,
    isImageDecoderSupported: false,
    isOffscreenCanvasSupported: false,
  });
  const pages: string[] = [];
  let place = name;
  try {
    const document = await task.promise;
    while (pages.length < document.numPages) {
      place = `Page ${pages.length + 1} of ${name}`;
      pages.push(await textOf(await document.getPage(pages.length + 1)));
    }
    return pages;
  } catch (error) {
    throw Object.assign(new Error(explain(error as Error, place, password)), { name: 'PdfError', retry: false });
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

function explain({ name, message }: Error, place: string, password?: string): string {
  if (name !== 'PasswordException')
    return `${place} is damaged, or is not a PDF (${message.replace(/\.$/, '')}). Check that the site sent the whole document, and not an error page.`;
  return password === undefined
    ? `${place} is encrypted. To read it, a script must pass its password: text(path, { password }).`
    : `${place} is encrypted, and the password is wrong.`;
}

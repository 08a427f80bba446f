import { holdsPlaceholder } from '../../../credentials/placeholder.ts';
import { logger } from '../console.ts';
import { pathOf, type PathLike } from '../fs/calls.ts';
import { readFile } from '../fs/contents.ts';
import { library } from '../libraries.ts';
import { toText } from './arguments.ts';

async function text(file: PathLike, options: { password?: unknown; partial?: unknown } = {}): Promise<string[]> {
  const path = pathOf(file);
  const password = options.password === undefined ? undefined : toText(options.password, 'password');
  if (password && holdsPlaceholder(password))
    throw new TypeError("A PDF's password cannot be a credential, whose value no script sees. Pass it as an input.");
  const bytes = readFile(path) as Buffer;
  const pages = await library('pdf').readPages(bytes, path, { password, partial: options.partial === true });
  const empty = pages.flatMap((page, index) => (page === '' ? [index + 1] : []));
  if (empty.length > 0)
    logger('warning')(`${path} has no text on page ${empty.join(', ')}. A scanned page is a picture, and needs OCR.`);
  return pages;
}

export const pdf = { text };

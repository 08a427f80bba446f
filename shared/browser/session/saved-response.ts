// The response that a page came from, saved so that the page can be rebuilt without sending its request again.
import { isAscii, isUtf8 } from 'node:buffer';
import type { Page } from 'playwright-core';
import type { DocumentRequest } from '../../playwright/host/page.ts';

export interface SavedResponse {
  status: number;
  headers: Record<string, string>;
  base64: string;
}

const staleHeaders = /^(set-cookie|content-encoding|content-length|transfer-encoding|refresh)$/i;

/** The page's encoding is kept, because its forms, its links and its scripts' files are encoded in it too. */
export async function saveResponse(
  page: Page,
  request: DocumentRequest,
): Promise<{ response: SavedResponse; losses: string[] }> {
  const { headers: received, body } = await request.response();
  const encoding = await page.evaluate(() => document.characterSet);
  const isUnicode = encoding.startsWith('UTF-');
  const bytes = isUnicode ? undefined : await bytesAsSent(page, body);

  const headers = new Map<string, string>();
  for (const { name, value } of received) if (!staleHeaders.test(name)) headers.set(name.toLowerCase(), value);
  const [type] = (headers.get('content-type') ?? 'text/html').split(';');
  headers.set('content-type', `${type}; charset=${bytes ? encoding : 'utf-8'}`);
  return {
    response: {
      status: request.status,
      headers: Object.fromEntries(headers),
      base64: (bytes ?? body).toString('base64'),
    },
    losses: isUnicode || bytes ? [] : [`the page's encoding, ${encoding}`],
  };
}

/** Chromium gives a body as UTF-8 if it could decode it, and otherwise as it came. The size on the wire tells which. */
async function bytesAsSent(page: Page, body: Buffer): Promise<Buffer | undefined> {
  if (isAscii(body) || !isUtf8(body)) return body;
  const { latin1, sentBytes } = await page.evaluate(encodeLikeThePage, body.toString());
  return [Buffer.from(latin1, 'latin1'), body].find(({ length }) => length === sentBytes);
}

/** This runs in the page. Node can encode only UTF-8, but a link's query is encoded in its document's encoding. */
function encodeLikeThePage(text: string): { latin1: string; sentBytes: number | undefined } {
  const link = document.createElementNS('http://www.w3.org/1999/xhtml', 'a') as HTMLAnchorElement;
  const latin1 = text.replace(/\P{ASCII}+/gu, (characters) => {
    link.href = `http://host/?${characters}`;
    return link.search.slice(1).replace(/%(..)/g, (_escape, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  });
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  return { latin1, sentBytes: navigation?.decodedBodySize };
}

// The packaged Chromium downloads a PDF that a frame opens. A full Chrome shows a button there, so this does it instead.
import type { Browser, BrowserContext, Frame } from 'playwright-core';
import { ignore } from '../../core/errors.ts';

interface Header {
  name: string;
  value: string;
}

/** Pressing the button would request the PDF again, so a site's response is made an attachment before it gets there. */
export async function downloadFramedPdfs(browser: Browser, context: BrowserContext): Promise<void> {
  const session = await browser.newBrowserCDPSession();
  session.on('Fetch.requestPaused', ({ requestId, responseStatusCode, responseStatusText, responseHeaders = [] }) => {
    const isPdf = /^application\/pdf\b/i.test(valueOf(responseHeaders, 'content-type'));
    const changes = isPdf && {
      responseCode: responseStatusCode,
      responsePhrase: responseStatusText || undefined,
      responseHeaders: asAttachment(responseHeaders),
    };
    const sent = changes
      ? session.send('Fetch.continueResponse', { requestId, ...changes })
      : session.send('Fetch.continueRequest', { requestId });
    sent.catch(ignore);
  });
  await session.send('Fetch.enable', { patterns: [{ resourceType: 'Document', requestStage: 'Response' }] });
  context.on('framenavigated', (frame) => {
    if (frame.url().startsWith('data:text/html') && frame.url().includes('window.plugin.openPDF'))
      downloadBlobOf(frame).catch(ignore);
  });
  context.on('close', () => void session.detach().catch(ignore));
}

/** A PDF that the page has made has no response, and no site sees it opened again. */
async function downloadBlobOf(frame: Frame): Promise<void> {
  const blob = await frame.locator('a[href^="blob:"]').getAttribute('href');
  await frame.parentFrame()?.evaluate((href) => {
    Object.assign(document.createElement('a'), { href, download: '' }).click();
  }, blob);
}

function valueOf(headers: Header[], wanted: string): string {
  return headers.find(({ name }) => name.toLowerCase() === wanted)?.value ?? '';
}

function asAttachment(headers: Header[]): Header[] {
  const value = valueOf(headers, 'content-disposition').replace(/^(\s*(inline|attachment)\s*;?)?/i, 'attachment;');
  const others = headers.filter(({ name }) => name.toLowerCase() !== 'content-disposition');
  return [...others, { name: 'Content-Disposition', value }];
}

// Makes a full Chrome treat error pages and PDFs as the packaged Chromium does, so that a workflow runs alike on both.
import type { Browser, BrowserContext, CDPSession, Frame } from 'playwright-core';
import { ignore } from '../../core/errors.ts';
import { asAttachment, valueOf, type Header } from '../providers/headers.ts';

interface PausedResponse {
  requestId: string;
  responseStatusCode?: number;
  responseStatusText?: string;
  responseHeaders?: Header[];
}

export async function behaveAsPackaged(browser: Browser, context: BrowserContext): Promise<void> {
  const session = await browser.newBrowserCDPSession();
  session.on('Fetch.requestPaused', (paused) => {
    passOn(session, paused)
      .catch(() => session.send('Fetch.continueRequest', { requestId: paused.requestId }))
      .catch(ignore);
  });
  await session.send('Fetch.enable', { patterns: [{ resourceType: 'Document', requestStage: 'Response' }] });
  context.on('framenavigated', (frame) => {
    if (frame.url().startsWith('data:text/html') && frame.url().includes('window.plugin.openPDF'))
      downloadBlobOf(frame).catch(ignore);
  });
  context.on('close', () => void session.detach().catch(ignore));
}

async function passOn(session: CDPSession, paused: PausedResponse): Promise<unknown> {
  const { requestId, responseStatusCode: responseCode = 0, responseStatusText, responseHeaders = [] } = paused;
  const status = { requestId, responseCode, responsePhrase: responseStatusText || undefined };
  // Chrome fails a navigation whose error has no body or asks for a password. It shows a copy that has a body.
  if (responseCode >= 400) {
    const { body, base64Encoded } = await session.send('Fetch.getResponseBody', { requestId });
    const bytes = body === '' ? Buffer.from('\n') : Buffer.from(body, base64Encoded ? 'base64' : 'utf8');
    return session.send('Fetch.fulfillRequest', { ...status, responseHeaders, body: bytes.toString('base64') });
  }
  // In a frame, Chrome shows a button in place of a PDF. Pressing it would request the PDF again.
  if (/^application\/pdf\b/i.test(valueOf(responseHeaders, 'content-type')))
    return session.send('Fetch.continueResponse', { ...status, responseHeaders: asAttachment(responseHeaders) });
  return session.send('Fetch.continueRequest', { requestId });
}

/** A PDF that the page has made has no response, and no site sees it opened again. */
async function downloadBlobOf(frame: Frame): Promise<void> {
  const blob = await frame.locator('a[href^="blob:"]').getAttribute('href');
  await frame.parentFrame()?.evaluate((href) => {
    Object.assign(document.createElement('a'), { href, download: '' }).click();
  }, blob);
}

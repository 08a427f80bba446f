// Finds the URLs that will receive a call's values. They come from Playwright's server, so a page cannot fake them.
import type { BrowserContext } from 'playwright-core';
import {
  core,
  serverObject,
  type ServerFrame,
  type ServerHandle,
  type ServerPage,
  type ServerRequest,
} from './server.ts';

/** A blank or srcdoc frame belongs to its parent. */
function urlOf(frame: ServerFrame): string {
  const parent = frame.parentFrame();
  return parent && frame.url().startsWith('about:') ? urlOf(parent) : frame.url();
}

export async function frameUrls(frame: unknown, selector: unknown): Promise<string[]> {
  const inner =
    typeof selector === 'string' ? await (frame as ServerFrame).selectors.resolveFramesForSelector({ selector }) : [];
  return inner.length > 0 ? inner.map((found) => urlOf(found.frame)) : [urlOf(frame as ServerFrame)];
}

export function handleUrl(handle: unknown): string | undefined {
  const { frame } = (handle as ServerHandle)._context;
  return frame && urlOf(frame);
}

export async function focusedUrl(page: unknown): Promise<string> {
  const { nullProgress } = core().server;
  for (let frame = (page as ServerPage).mainFrame(); ;) {
    const focused = await frame.evaluateExpressionHandle(nullProgress, deepestActiveElement, { world: 'utility' });
    const inner = await focused.contentFrame(nullProgress);
    focused.dispose();
    if (!inner) return urlOf(frame);
    frame = inner;
  }
}

const deepestActiveElement = `{
  let element = document.activeElement ?? document.documentElement;
  while (element.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  element;
}`;

/** Chromium does not say which frame opened a dialog, so this returns the URLs of all frames. */
export function dialogUrls(dialog: unknown): string[] {
  return (dialog as { page(): ServerPage }).page().frames().map(urlOf);
}

export function routedRequest(route: unknown): ServerRequest {
  return (route as { request(): ServerRequest }).request();
}

const elementChecks = new WeakMap<object, (url: string | undefined) => void>();
const patchedPrototypes = new WeakSet<object>();

/**
 * Calls `check` for each element that the action with these `params` is about to act on. An action waits for its
 * element, so a check made beforehand could pass on one site and the action then run on another.
 */
export function checkElementsOf(frame: unknown, params: object, check: (url: string | undefined) => void): void {
  elementChecks.set(params, check);
  const prototype = Object.getPrototypeOf(frame) as ServerFrame;
  if (patchedPrototypes.has(prototype)) return;
  const retry = prototype._retryWithProgressIfNotConnected;
  if (typeof retry !== 'function') throw new Error('Playwright has changed how it finds the element for an action.');
  patchedPrototypes.add(prototype);
  prototype._retryWithProgressIfNotConnected = function (progress, target, options, action) {
    return retry.call(this, progress, target, options, (actionProgress, element, ...rest) => {
      elementChecks.get(progress.metadata.params)?.(handleUrl(element));
      return action(actionProgress, element, ...rest);
    });
  };
}

type ApiRequest = { url: URL; method: string; headers: object; postData?: Buffer };

/** Calls `check` before each request of `page.request`, including redirects. If it throws, the call fails. */
export function checkApiRequests(
  context: BrowserContext,
  check: (url: string, content: string, method: string) => void,
): Disposable {
  const listener = ({ url, method, headers, postData }: ApiRequest): void => {
    // Cookies are not checked, because they are sent only where the browser itself would send them.
    const values = Object.entries(headers).flatMap(([name, value]) =>
      /^(cookie|host)$/i.test(name) ? [] : [String(value)],
    );
    check(url.href, [url.pathname + url.search, ...values, postData?.toString()].join('\n'), method);
  };
  const { fetchRequest } = serverObject(context);
  fetchRequest.on('request', listener);
  return { [Symbol.dispose]: () => void fetchRequest.off('request', listener) };
}

export function mainFrameOf(page: unknown): unknown {
  return (page as ServerPage).mainFrame();
}

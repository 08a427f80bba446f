// What a person points at, for a script to read or to wait for. The page is not clicked.
import type { Page } from 'playwright-core';
import { readingOf } from '../../agent/readings.ts';
import type { Pointed, Point } from '../../contract/actions.ts';
import { cutText } from '../../core/text.ts';
import { locatorCode } from '../../playwright/host/server.ts';
import { hoveredOn } from './elements.ts';

const timeout = 1500;

export async function pointedAt(page: Page, { x, y }: Point): Promise<Omit<Pointed, 'purpose' | 'isNew'>> {
  await page.mouse.move(x, y);
  const element = await hoveredOn(page);
  if (!element) throw new Error('There is nothing at that place. Point at a text on the page.');
  if (element.isPassword) throw new Error('A password cannot be read or waited for.');
  const { locator, target } = element;
  const { text, content } = await locator.evaluate(textsOf, undefined, { timeout });
  const frame = /^.*internal:control=enter-frame >> /.exec(target.selector)?.[0] ?? '';
  return {
    locator: target.locator,
    frame: frame && locatorCode(`${frame}html`).replace(/locator\('html'\)$/, ''),
    text: cutText(text, 1000),
    content: cutText(content, 1000),
    reading: (await readingOf(locator, frame)) ?? null,
  };
}

/** Runs in the page. */
function textsOf(element: HTMLElement): { text: string; content: string } {
  const content = element.textContent.replace(/\s+/g, ' ').trim();
  if (element.matches('input, textarea')) return { text: (element as HTMLInputElement).value.trim(), content: '' };
  return { text: element instanceof HTMLElement ? element.innerText.trim() : content, content };
}

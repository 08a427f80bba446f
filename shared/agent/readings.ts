// Finds where the page shows each value that the model outputs, so that a script can read it from there.
import type { Locator, Page } from 'playwright-core';
import { z } from 'zod';
import type { Reading } from '../contract/actions.ts';
import { within } from '../core/async.ts';
import { ignore } from '../core/errors.ts';
import { leavesOf, type JsonObject } from '../core/json.ts';
import { safeParse } from '../core/safe-parse.ts';
import { locatorCode, selectorProblem } from '../playwright/host/server.ts';

const maxValues = 30;

/** The result is keyed by the JSON of each value's path. A value that the page does not show has no entry. */
export async function findReadings(page: Page, values: JsonObject): Promise<Record<string, Reading>> {
  const readings: Record<string, Reading> = {};
  for (const [path, value] of [...leavesOf(values)].slice(0, maxValues)) {
    const wanted = typeof value === 'boolean' ? '' : String(value ?? '').trim();
    const found =
      wanted && wanted.length <= 300 ? await within(3000, page.evaluate(locateText, wanted)).catch(ignore) : undefined;
    const reading = checked(found);
    if (reading) readings[path] = reading;
  }
  return readings;
}

/** How to read the text of this element again. `frame` is the start of a selector that leads into its frame. */
export async function readingOf(element: Locator, frame: string): Promise<Reading | undefined> {
  return checked(
    await within(3000, element.evaluate<unknown, undefined, HTMLElement>(locateText, undefined)).catch(ignore),
    frame,
  );
}

function checked(found: unknown, frame = ''): Reading | undefined {
  const parsed = safeParse(readingFormat, found).data;
  if (!parsed || selectorProblem(parsed.selector)) return undefined;
  return { locator: locatorCode(frame + parsed.selector), text: parsed.text, isAField: parsed.isAField };
}

// The result comes from the page, so it is not trusted.
const readingFormat = z.object({ selector: z.string().max(500), text: z.string().max(2000), isAField: z.boolean() });

/** Runs in the page. The selector must not contain the value, which will be different in the next run. */
function locateText(subject: string | HTMLElement): { selector: string; text: string; isAField: boolean } | undefined {
  const isAField = (element: Element): element is HTMLInputElement => element.matches('input, textarea');
  const textOf = (element: HTMLElement): string => (isAField(element) ? element.value : element.innerText).trim();
  const wanted = typeof subject === 'string' ? subject : textOf(subject);
  const all = (
    typeof subject === 'string' ? [...document.querySelectorAll<HTMLElement>('body, body *')] : [subject]
  ).filter((element) => element instanceof HTMLElement && element.checkVisibility());
  const holders = all.filter((element) => textOf(element).includes(wanted));
  const innermost = holders.filter((element) => !holders.some((other) => other !== element && element.contains(other)));

  const selectorOf = (element: HTMLElement): string | undefined => {
    const { id, localName, previousElementSibling: before } = element;
    const byAttribute = ['data-testid', 'name', 'role'].flatMap((name) =>
      element.hasAttribute(name) ? [`[${name}=${JSON.stringify(element.getAttribute(name))}]`] : [],
    );
    const candidates = [...(id ? [`#${CSS.escape(id)}`] : []), ...byAttribute].filter(
      (selector) => !/\d/.test(selector),
    );
    const unique = candidates.find((selector) => document.querySelectorAll(selector).length === 1);
    if (unique) return unique;
    if (before instanceof HTMLElement && before.matches('dt, th'))
      return `${before.localName}:text-is(${JSON.stringify(textOf(before))}) + ${localName}`;
    const classes = [...element.classList]
      .filter((name) => !/\d/.test(name))
      .map((name) => `${localName}.${CSS.escape(name)}`);
    const isLandmark = element.matches('h1, h2, output, main, body');
    return [...classes, ...(isLandmark ? [localName] : [])].find(
      (selector) => document.querySelectorAll(selector).length === 1,
    );
  };

  for (
    let element = innermost.find((one) => textOf(one) === wanted) ?? innermost[0] ?? null;
    element;
    element = element.parentElement
  ) {
    const selector = selectorOf(element);
    const text = textOf(element);
    const at = text.indexOf(wanted);
    if (selector && at >= 0)
      return {
        selector,
        text: text.slice(Math.max(at - 200, 0), at + wanted.length + 200),
        isAField: isAField(element),
      };
  }
  return undefined;
}

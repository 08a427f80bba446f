// Gives refs to what a person can see and an accessibility snapshot leaves out: icons, drawings and an image map's areas.
import type { Frame, JSHandle, Page } from 'playwright-core';
import { z } from 'zod';
import { Point } from '../contract/actions.ts';
import { within } from '../core/async.ts';
import { ignore } from '../core/errors.ts';
import { limits } from '../core/limits.ts';
import { spotOf, type Spot } from './spots.ts';

const searchMs = 5000;
const refFormat = /^u(\d+)e(\d+)$/;
const text = z.string().max(2000);
// The result comes from the page, so it is not trusted.
const foundFormat = z
  .array(z.object({ index: z.int().min(0), tag: z.string().regex(/^\w{1,20}$/), hints: text, beside: text }))
  .max(limits.unlistedElements);

export class UnlistedElements {
  /** Each document has a list of its own, which only grows, so a ref never comes to mean another element. */
  readonly #lists: { frame: Frame; elements: JSHandle<Element[]> }[] = [];

  has(ref: string): boolean {
    return this.#lists[Number(refFormat.exec(ref)?.[1])] !== undefined;
  }

  /** Returns lines like those of a snapshot. */
  async describe(page: Page): Promise<string> {
    const lines: string[] = [];
    const frames = page.frames().filter((frame) => frame.url() !== '');
    for (const found of await Promise.all(frames.map((frame) => within(searchMs, this.#linesOf(frame)).catch(ignore))))
      lines.push(...(found ?? []));
    return lines.length > 0 ? ['- visible but not listed above:', ...lines].join('\n') : '';
  }

  async spotOf(ref: string): Promise<Spot> {
    const [, number, index] = refFormat.exec(ref) ?? [];
    const list = this.#lists[Number(number)];
    const found = await list?.elements.evaluateHandle(clickedFor, Number(index)).catch(ignore);
    const element = found?.asElement();
    if (!list || !element) throw new Error(`The element ${ref} is no longer on the page.`);
    if (!(await element.evaluate(({ localName }) => localName === 'area'))) return spotOf(list.frame, element);

    const image = (await element.evaluateHandle(imageOf)).asElement();
    const point = image && Point.safeParse(await element.evaluate(pointInArea, image)).data;
    if (!point) throw new Error(`${ref} has no place on the page. Point at it in a screenshot.`);
    return spotOf(list.frame, image, point);
  }

  async #linesOf(frame: Frame): Promise<string[]> {
    const search = (list?: { elements: JSHandle<Element[]> }): Promise<unknown> | undefined =>
      list?.elements.evaluate(findUnlisted, limits.unlistedElements);
    // A list ends with its document.
    let number = this.#lists.findLastIndex((list) => list.frame === frame);
    let result = await search(this.#lists[number])?.catch(ignore);
    if (result === undefined) {
      const elements = await frame.evaluateHandle((): Element[] => []);
      number = this.#lists.push({ frame, elements }) - 1;
      result = await search({ elements });
    }
    const quote = (words: string): string => JSON.stringify(words.replace(/\s+/g, ' ').trim());
    const lines = foundFormat.parse(result).map(({ index, tag, hints, beside }) => {
      return `  - ${tag} ${quote(hints)} [ref=u${number}e${index}]${beside ? `: beside ${quote(beside)}` : ''}`;
    });
    const rest =
      lines.length === limits.unlistedElements ? ['  - note: There are more. Point at them in a screenshot.'] : [];
    return [...lines, ...rest];
  }
}

/** Runs in the page. Long text is left out, not cut, because a part of a credential would not be masked. */
function findUnlisted(known: Element[], most: number): z.input<typeof foundFormat> {
  const within = (root: Document | ShadowRoot): Element[] =>
    [...root.querySelectorAll('*')].flatMap((each) => (each.shadowRoot ? [each, ...within(each.shadowRoot)] : each));
  const short = (words: string | null | undefined): string => (words && words.length <= 200 ? words.trim() : '');
  const reacts = (element: Element): boolean => {
    const { onclick, ondblclick, onmousedown, oncontextmenu, draggable, parentElement } = element as HTMLElement;
    const isPointer = (each: Element | null): boolean => each !== null && getComputedStyle(each).cursor === 'pointer';
    return (
      Boolean(onclick ?? ondblclick ?? onmousedown ?? oncontextmenu ?? draggable) ||
      (isPointer(element) && !isPointer(parentElement))
    );
  };
  const isDrawn = (element: Element): boolean =>
    element.matches('img, svg, canvas, object, embed') ||
    (element.localName.includes('-') && !element.shadowRoot) ||
    getComputedStyle(element).backgroundImage !== 'none' ||
    ['::before', '::after'].some((part) => !['none', '""'].includes(getComputedStyle(element, part).content));
  const isUnlisted = (element: Element): boolean => {
    if (element.localName === 'area') return true;
    if (element.childElementCount > 0 && !element.matches('svg, canvas, object')) return false;
    if (element.closest('a[href], button, input, select, textarea, iframe, frame, [role=button]')) return false;
    if (element.matches('img[alt]:not([alt=""], [aria-hidden=true], [aria-hidden=true] *)')) return false;
    // A snapshot merges the text of an inline element into that of its parent.
    const isWanted =
      element.textContent.trim() && !element.matches('svg, canvas, object')
        ? (element instanceof SVGElement || getComputedStyle(element).display === 'inline') && reacts(element)
        : isDrawn(element) || reacts(element);
    const box = isWanted && element.checkVisibility({ visibilityProperty: true }) && element.getBoundingClientRect();
    return box && box.width > 1 && box.height > 1;
  };
  const besideOf = (element: Element): string => {
    let around = element.closest<HTMLElement>('tr, li, [role=row]') ?? element.parentElement;
    while (around && !around.textContent.trim()) around = around.parentElement;
    const textOf = (each: Element | null | undefined): string =>
      each instanceof HTMLElement && each.textContent.length < 2000 ? short(each.innerText) : '';
    const cells = around?.matches('tr, [role=row]') ? [...around.children] : [];
    return textOf(around) || cells.map(textOf).filter(Boolean).slice(0, 3).join(' ');
  };

  const indexes = new Map(known.map((element, index) => [element, index]));
  return within(document)
    .filter(isUnlisted)
    .slice(0, most)
    .map((element) => {
      const attributes = ['aria-label', 'alt', 'title', 'id', 'class', 'src', 'href'].map((name) =>
        element.getAttribute(name),
      );
      const hints = [element.textContent, ...attributes, element.querySelector('use')?.getAttribute('href')];
      return {
        index: indexes.get(element) ?? known.push(element) - 1,
        tag: /^\w{1,20}$/.test(element.localName) ? element.localName : 'element',
        hints: [...new Set(hints.map(short).filter(Boolean))].join(' '),
        beside: besideOf(element),
      };
    });
}

/** Runs in the page. An icon often leaves its clicks to the element around it. */
function clickedFor(known: Element[], index: number): Element | null {
  let element = known[index] ?? null;
  while (element && getComputedStyle(element).pointerEvents === 'none') element = element.parentElement;
  return element;
}

/** Runs in the page. */
function imageOf(area: Element): HTMLImageElement | undefined {
  const map = area.closest('map');
  return [...document.images].find(({ useMap }) => map && [map.name, map.id].includes(useMap.slice(1)));
}

/** Runs in the page. An area can have any shape and lie under another, so the browser is asked about a grid of points. */
function pointInArea(area: Element, image: Element): Point | undefined {
  const { shape, coords } = area as HTMLAreaElement;
  const numbers = (coords.match(/-?[\d.]+/g) ?? []).map(Number);
  const [cx = 0, cy = 0, radius = 0] = numbers;
  const corners = /^circ/i.test(shape)
    ? [cx - radius, cy - radius, cx + radius, cy + radius]
    : numbers.length > 0
      ? numbers
      : [0, 0, image.clientWidth, image.clientHeight];
  const along = (axis: number, share: number): number => {
    const all = corners.filter((_each, index) => index % 2 === axis);
    return Math.min(...all) + share * (Math.max(...all) - Math.min(...all));
  };
  const inWindow = (across: number, down: number): Point => {
    const { left, top } = image.getBoundingClientRect();
    return { x: left + image.clientLeft + along(0, across), y: top + image.clientTop + along(1, down) };
  };
  image.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  const middle = inWindow(0.5, 0.5);
  if (!document.elementFromPoint(middle.x, middle.y))
    scrollBy({ left: middle.x - innerWidth / 2, top: middle.y - innerHeight / 2, behavior: 'instant' });
  const shares = [0.5, 0.35, 0.65, 0.2, 0.8, 0.05, 0.95];
  return shares
    .flatMap((across) => shares.map((down) => inWindow(across, down)))
    .find(({ x, y }) => document.elementFromPoint(x, y) === area);
}

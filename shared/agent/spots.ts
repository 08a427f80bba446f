// Turns a point of the window, or an element that has no ref, into a locator that also holds in later runs.
import type { ElementHandle, Frame, Locator, Page } from 'playwright-core';
import { z } from 'zod';
import { Point, type ActionTarget } from '../contract/actions.ts';
import { ignore } from '../core/errors.ts';
import { locatorCode, selectorOf } from '../playwright/host/server.ts';

/** Where to act now, and how that is recorded. */
export interface Spot {
  element: Locator;
  /** Playwright's options for the exact point, if there is one. */
  aim?: { position: Point; force: true };
  target: ActionTarget;
}

// The result comes from the page, so it is not trusted.
const factsFormat = z.object({
  path: z.string().regex(/^:root( > [\w-]*:nth-child\(\d+\))*$/),
  offset: Point,
  isSurface: z.boolean(),
  isImageMap: z.boolean(),
  tick: z.object({ role: z.enum(['checkbox', 'radio']), wasChecked: z.boolean() }).optional(),
});

/** `dragged` is passed over, since it can follow the pointer. */
export async function spotAt(page: Page, point: Point, dragged?: ElementHandle): Promise<Spot> {
  const draggedIn = await dragged?.ownerFrame();
  for (let frame = page.mainFrame(), at = point; ;) {
    const found = await frame.evaluateHandle(elementAt, { ...at, dragged: frame === draggedIn ? dragged : undefined });
    try {
      const element = found.asElement();
      if (!element) throw new Error(`The point ${point.x}, ${point.y} is outside the window. Scroll, and look again.`);
      const inner = await element.contentFrame();
      if (!inner) return await spotOf(frame, element, at);
      [frame, at] = [inner, Point.parse(await element.evaluate(pointInFrame, at))];
    } finally {
      found.dispose().catch(ignore);
    }
  }
}

/** `point` is in the frame's window. */
export async function spotOf(frame: Frame, handle: ElementHandle, point?: Point): Promise<Spot> {
  const facts = factsFormat.safeParse(await handle.evaluate(factsOf, point)).data;
  if (!facts) throw new Error('The element is no longer on the page.');
  const { path, offset, isSurface, isImageMap, tick } = facts;
  const element = frame.locator(path);
  const selector = selectorOf(await element.normalize());
  const position = { x: Math.round(offset.x), y: Math.round(offset.y) };
  const where = point && isSurface ? { position, ...(isImageMap && { isImageMap }) } : undefined;
  return {
    element,
    aim: point && { position: offset, force: true },
    target: { selector, locator: locatorCode(selector), role: null, ...tick, ...where },
  };
}

/** A second click on one of these would do the same again, which can be a second submit. */
export function isButton({ element }: Pick<Spot, 'element'>): Promise<boolean> {
  return element.evaluate((inner) => {
    const native = 'button, a[href], input:is([type=submit], [type=button], [type=image])';
    const button = inner.closest<HTMLElement>(`${native}, [role=button]`);
    return button !== null && !button.ondblclick;
  });
}

/** Runs in the page. It cannot see into a closed shadow root, and gives its host. */
function elementAt({ x, y, dragged }: Point & { dragged: Node | undefined }): Element | null {
  const topOf = (root: Document | ShadowRoot): Element | undefined =>
    root.elementsFromPoint(x, y).find((each) => each.localName !== 'area' && !dragged?.contains(each));
  let element = topOf(document);
  while (element?.shadowRoot) {
    const inner = topOf(element.shadowRoot);
    if (inner?.getRootNode() !== element.shadowRoot) break;
    element = inner;
  }
  return element ?? null;
}

/** Runs in the page. */
function pointInFrame(frame: Element, { x, y }: Point): Point {
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  return {
    x: x - box.left - frame.clientLeft - parseFloat(style.paddingLeft),
    y: y - box.top - frame.clientTop - parseFloat(style.paddingTop),
  };
}

/** Runs in the page. */
function factsOf(element: Element, point: Point | undefined): z.input<typeof factsFormat> | undefined {
  if (!element.isConnected) return undefined;
  let path = '';
  for (let each = element; each !== document.documentElement;) {
    const parent = each.parentNode as Element | ShadowRoot;
    const tag = /^[a-z][a-z\d-]*$/.test(each.localName) ? each.localName : '';
    path = ` > ${tag}:nth-child(${[...parent.children].indexOf(each) + 1})${path}`;
    each = parent instanceof ShadowRoot ? parent.host : parent;
  }

  const box = element.getBoundingClientRect();
  const controls = 'a[href], button, label, select, textarea, input:not([type=range], [type=image]), [role=button]';
  const hasText = [...element.childNodes].some((child) => child instanceof Text && child.data.trim());
  const isIcon = Math.max(box.width, box.height) <= 32;
  const isImageMap = element.matches('img[usemap]');
  const control = element.closest('label')?.control ?? element;
  const { type, checked } = control as HTMLInputElement;
  return {
    path: `:root${path}`,
    offset: {
      x: (point?.x ?? 0) - box.left - element.clientLeft,
      y: (point?.y ?? 0) - box.top - element.clientTop,
    },
    // On a surface, what a click does depends on where it is.
    isSurface:
      isImageMap || element.matches('canvas, img[ismap]') || !(element.closest(controls) ?? (hasText || isIcon)),
    isImageMap,
    tick: type === 'checkbox' || type === 'radio' ? { role: type, wasChecked: checked } : undefined,
  };
}

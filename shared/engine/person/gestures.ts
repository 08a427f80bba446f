// Tells a person's clicks, double clicks, right clicks and drags apart, and records them.
import type { ElementHandle, Page } from 'playwright-core';
import { isButton, spotAt } from '../../agent/spots.ts';
import { isNear, type ActionTarget, type BrowserAction, type Point } from '../../contract/actions.ts';
import { within } from '../../core/async.ts';
import { ignore } from '../../core/errors.ts';
import type { Element } from './elements.ts';
import type { Recorder } from './recorder.ts';

interface Press {
  point: Point;
  /** The click that was recorded for it, until it turns out to be something else. */
  click: BrowserAction & ActionTarget;
  isButton: boolean;
  handle: ElementHandle | undefined;
  box: string;
}

const timeout = 1500;

export class Gestures {
  readonly #recorder: Recorder;
  #press: Press | undefined;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  /** `element` is what the pointer is on. It is not needed for the second press of a double click. */
  async beforePress(
    page: Page,
    { button, clicks, ...point }: Point & { button: string | undefined; clicks: number },
    element: Element | undefined,
  ): Promise<void> {
    const last = this.#press;
    this.#press = undefined;
    last?.handle?.dispose().catch(ignore);
    if (button !== 'right' && clicks > 1) {
      // Some people double-click every button, and a script that did so could submit twice.
      if (clicks === 2 && last && !last.isButton) this.#turn(last, { ...last.click, tool: 'double_click' });
      return;
    }
    if (element && element.kind !== 'other' && button !== 'right') return;

    const spot = await within(timeout, spotAt(page, point)).catch(ignore);
    const target = spot?.target.position ? spot.target : (element ?? spot)?.target;
    if (!target) return;
    if (button === 'right') return this.#recorder.begin({ tool: 'right_click', ...target });
    const click = { tool: 'click', ...target } as const;
    const facts = spot && Promise.all([isButton(spot), spot.element.elementHandle(), spot.element.boundingBox()]);
    const [isAButton = true, handle, box] = (facts && (await within(timeout, facts).catch(ignore))) ?? [];
    await this.#recorder.begin(click);
    this.#press = { point, click, isButton: isAButton, handle, box: JSON.stringify(box) };
  }

  async beforeRelease(page: Page, { x, y }: Point): Promise<void> {
    const press = this.#press;
    if (!press || isNear(press.point, { x, y })) return;
    const hasMoved = JSON.stringify(await press.handle?.boundingBox().catch(ignore)) !== press.box;
    const onto = await within(timeout, spotAt(page, { x, y }, hasMoved ? press.handle : undefined)).catch(ignore);
    // A pointer that slips inside one button or one line of text still clicks it.
    if (!onto || (onto.target.selector === press.click.selector && !onto.target.position)) return;
    this.#turn(press, { ...press.click, tool: 'drag', onto: onto.target });
  }

  #turn({ click }: Press, into: BrowserAction): void {
    this.#recorder.replace((last) => (last === click ? into : last));
  }
}

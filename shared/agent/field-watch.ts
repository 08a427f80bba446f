// Watches a page's fields while text is entered into one, since keys can go on into the next.
import type { JSHandle, Locator } from 'playwright-core';
import { z } from 'zod';
import { ignore } from '../core/errors.ts';

// The results come from the page, so they are not trusted.
const fieldFormat = z.object({
  /** The type of an input, `textarea`, `editor`, or `none` for an element that holds no text. */
  type: z.string(),
  maxLength: z.number(),
  hasKeyHandler: z.boolean(),
});
const entryFormat = z.object({
  value: z.string(),
  /** The values of all the fields that were typed in or changed, in the page's order. */
  values: z.array(z.string()),
  /** The page took a key for itself, or moved the focus on. */
  neededKeys: z.boolean(),
  wereKeysBlocked: z.boolean(),
});
export type Field = z.infer<typeof fieldFormat>;
export type Entry = z.infer<typeof entryFormat>;

interface Watcher {
  field: Field;
  read(): Entry | undefined;
  showDots(areShown: boolean): void;
  stop(): void;
}

export class FieldWatch {
  readonly field: Field;
  readonly #watcher: JSHandle<Watcher>;

  private constructor(watcher: JSHandle<Watcher>, field: Field) {
    this.#watcher = watcher;
    this.field = field;
  }

  static async on(element: Locator): Promise<FieldWatch> {
    const watcher = await element.evaluateHandle(watchFields);
    return new FieldWatch(watcher, fieldFormat.parse(await watcher.evaluate(({ field }) => field)));
  }

  /** Undefined if the field has gone, as it can with the last digit of a code. */
  async read(): Promise<Entry | undefined> {
    return entryFormat.safeParse(await this.#watcher.evaluate((watcher) => watcher.read()).catch(ignore)).data;
  }

  /** Makes the fields that were typed in look like password fields, in pictures and snapshots. */
  async showDots(areShown: boolean): Promise<void> {
    await this.#watcher.evaluate((watcher, shown) => watcher.showDots(shown), areShown).catch(ignore);
  }

  async stop(): Promise<void> {
    await this.#watcher.evaluate((watcher) => watcher.stop()).catch(ignore);
  }
}

/** Runs in the page. */
function watchFields(given: HTMLElement): Watcher {
  const element = given.closest('label')?.control ?? given;
  const within = (root: Document | ShadowRoot): Element[] =>
    [...root.querySelectorAll('*')].flatMap((each) => (each.shadowRoot ? within(each.shadowRoot) : each));
  const isField = (each: Element): each is HTMLInputElement =>
    each.matches(
      'textarea, input:not([type=hidden], [type=checkbox], [type=radio], [type=submit], [type=button], [type=file])',
    );
  const valueOf = (each: HTMLElement): string => (isField(each) ? each.value : each.innerText);
  const before = new Map(within(document).flatMap((each) => (isField(each) ? [[each, each.value] as const] : [])));
  const keys: { event: KeyboardEvent; target: unknown }[] = [];
  const onKey = (event: KeyboardEvent): void => {
    if (event.key.length === 1) keys.push({ event, target: event.composedPath()[0] });
  };
  for (const type of ['keydown', 'keypress'] as const) addEventListener(type, onKey, true);
  const touched = (): HTMLElement[] =>
    isField(element)
      ? within(document)
          .filter(isField)
          .filter(
            (each) =>
              each === element ||
              each.value !== (before.get(each) ?? each.value) ||
              keys.some(({ target }) => target === each),
          )
      : [element];

  return {
    field: {
      type: isField(element) ? element.type : element.isContentEditable ? 'editor' : 'none',
      maxLength: isField(element) ? element.maxLength : -1,
      hasKeyHandler: element.onkeydown !== null || element.hasAttribute('onkeypress'),
    },
    read: () =>
      element.isConnected
        ? {
            value: valueOf(element),
            values: touched()
              .filter((each) => each === element || each.checkVisibility())
              .map(valueOf),
            neededKeys: keys.some(({ event, target }) => event.defaultPrevented || target !== element),
            wereKeysBlocked: keys.some(({ event }) => event.defaultPrevented),
          }
        : undefined,
    showDots(areShown) {
      const property = '-webkit-text-security';
      // The priority tells our dots from the page's own.
      if (!areShown && element.style.getPropertyPriority(property)) element.style.removeProperty(property);
      // A page may draw its boxes anew as they fill.
      const redrawn = within(document)
        .filter(isField)
        .filter((each) => !before.has(each) && each.value.length === 1);
      for (const { style } of areShown ? [...touched(), ...redrawn] : [])
        style.setProperty(property, 'disc', 'important');
    },
    stop() {
      for (const type of ['keydown', 'keypress'] as const) removeEventListener(type, onKey, true);
    },
  };
}

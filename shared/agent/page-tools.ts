// The tools with which the model acts on the page.
import { stripVTControlCharacters } from 'node:util';
import type { Locator } from 'playwright-core';
import { z } from 'zod';
import { asError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { cutText } from '../core/text.ts';
import { locatorCode, selectorOf } from '../playwright/host/server.ts';
import type { Disclosure } from './disclosure.ts';
import type { Surface } from './agent-page.ts';
import { defineTool, type Action, type Outcome, type Tool } from './tool.ts';

const ref = z.string().describe("The element's ref in the current snapshot, such as e12");
const text = z.string().max(100_000);

/** Any other key could change a credential in a field, or copy it, so that masking no longer knows it. */
const leavesAFieldAlone = /^(Enter|Tab|Shift\+Tab|Escape)$/;
const usesTheClipboard = /(Control|Meta)\w*\+(.*\+)?(Key)?[cxv]$|Insert|Shift\+Delete|Copy|Cut|Paste/i;

export class PageTools {
  readonly #surface: Surface;
  readonly #disclosure: Disclosure;
  /** The last action, if it sent a request, with the page that it was taken on. */
  #lastSubmit: string | undefined;

  constructor(surface: Surface, disclosure: Disclosure) {
    this.#surface = surface;
    this.#disclosure = disclosure;
  }

  get all(): Tool[] {
    const surface = this.#surface;
    const typed = (written: string): string => this.#disclosure.toPage(written);
    return [
      defineTool('navigate', 'Opens an http or https address in the current tab.', { url: text }, ({ url }) =>
        this.perform({ url }, () => this.#navigate(typed(url))),
      ),
      defineTool('click', 'Clicks an element. It also ticks a checkbox or a radio button.', { ref }, ({ ref }) =>
        this.performOn(ref, {}, (element) => element.click()),
      ),
      defineTool('hover', 'Moves the pointer over an element, such as a menu that opens so.', { ref }, ({ ref }) =>
        this.performOn(ref, {}, (element) => element.hover()),
      ),
      defineTool(
        'fill',
        'Replaces the text of a field. A date field takes YYYY-MM-DD.',
        { ref, text },
        ({ ref, text }) => this.performOn(ref, { text }, (element) => this.#fill(element, typed(text))),
      ),
      defineTool(
        'select',
        'Chooses options of a select element, by label or by value.',
        { ref, values: z.array(text).max(100) },
        ({ ref, values }) => this.performOn(ref, { values }, (element) => element.selectOption(values.map(typed))),
      ),
      defineTool(
        'press',
        'Presses a key, such as Enter or ArrowDown, on an element or where the focus is.',
        { key: z.string().max(40), ref: ref.optional() },
        ({ key, ref }) => this.#press(key, ref),
      ),
      defineTool(
        'scroll',
        'Scrolls by a screen, over an element if one is named. The snapshot covers the whole page, so this is for lists that load as they scroll.',
        { direction: z.enum(['down', 'up']), ref: ref.optional() },
        ({ direction, ref }) => {
          const turnTheWheel = (): Promise<void> => surface.page.mouse.wheel(0, direction === 'down' ? 600 : -600);
          return ref === undefined
            ? this.perform({ direction }, turnTheWheel)
            : this.performOn(ref, { direction }, (element) => element.hover().then(turnTheWheel));
        },
      ),
      defineTool(
        'switch_tab',
        'Works in another tab. The next node starts in the tab that this one started in, unless you close that.',
        { tab: z.int() },
        ({ tab }) =>
          this.perform({ tab }, async () => {
            const page = surface.tabs[tab - 1];
            if (!page) throw new Error(`There is no tab ${tab}.`);
            surface.switchTo(page);
          }),
      ),
      defineTool('close_tab', 'Closes the current tab.', {}, () => this.perform({}, () => surface.page.close())),
      defineTool(
        'answer_dialog',
        'Accepts or dismisses the open dialog. A prompt takes text.',
        { accept: z.boolean(), text: text.optional() },
        ({ accept, text }) =>
          this.#act({ accept, text: text ?? null }, () =>
            surface.answerDialog((dialog) => (accept ? dialog.accept(text && typed(text)) : dialog.dismiss())),
          ),
      ),
    ];
  }

  async performOn(
    ref: string,
    details: JsonObject,
    work: (element: Locator) => Promise<unknown>,
  ): Promise<Outcome<never>> {
    this.#checkNoDialog();
    const element = this.#surface.element(ref);
    const normal = await element.normalize().then(selectorOf, (cause: unknown) => {
      throw new Error(`The element ${ref} is no longer on the page.`, { cause });
    });
    const { role = null, name, text = '' } = this.#surface.snapshot.lineOf(ref) ?? {};
    // The label around a select element would be named together with all its options.
    const byRole =
      role === 'combobox' && name && normal.startsWith('internal:label')
        ? this.#surface.page.getByRole(role, { name })
        : undefined;
    const selector = byRole && (await byRole.count()) === 1 ? selectorOf(byRole) : normal;
    const state = role === 'checkbox' || role === 'radio' ? { wasChecked: text.includes(' [checked]') } : undefined;
    return this.perform({ ...details, ...state, selector, locator: locatorCode(selector), role }, () => work(element));
  }

  async perform(action: Action, work: () => Promise<unknown>): Promise<Outcome<never>> {
    this.#checkNoDialog();
    return this.#act(action, work);
  }

  async #act(action: Action, work: () => Promise<unknown>): Promise<Outcome<never>> {
    const attempt = JSON.stringify([action, this.#surface.snapshot.text.replaceAll(' [active]', '')]);
    if (attempt === this.#lastSubmit) {
      throw new Error(
        'You have just done this, it sent a request, and the page has not changed. It is not sent again. Wait, or look for its result.',
      );
    }
    const { effects, failure } = await this.#surface.act(work);
    this.#lastSubmit = effects.sent.length > 0 ? attempt : undefined;
    const news = [
      failure ? `Failed: ${cutText(stripVTControlCharacters(failure.message), 1500)}` : 'Done.',
      ...effects.sent.map((request) => `The page sent ${request}`),
      ...effects.downloads.map((name) => `The file ${name} was saved in downloads/.`),
      ...(effects.openedTab ? ['A new tab has opened.'] : []),
    ];
    return { text: news.join('\n'), hasFailed: failure !== undefined, action: { ...action, ...effects } };
  }

  #checkNoDialog(): void {
    if (this.#surface.dialog) throw new Error('A dialog is open. Answer it first, with answer_dialog.');
  }

  /** A page that the model wrote itself, as a data: URL, could spell out a credential that is typed into it. */
  async #navigate(url: string): Promise<void> {
    if (!/^https?:\/\//i.test(url) && !this.#disclosure.holdsASecret(url.slice(0, url.search(/[/:?]|$/))))
      throw new Error('Give a whole http or https address.');
    await this.#surface.page.goto(url).catch((error: unknown) => {
      if (!asError(error).message.includes('Download is starting')) throw error;
    });
  }

  async #fill(element: Locator, text: string): Promise<void> {
    await element.fill(text);
    // A field can cut a credential short, or reformat it.
    if (this.#disclosure.holdsASecret(text))
      this.#disclosure.hide(await element.inputValue({ timeout: 1000 }).catch(() => ''));
  }

  async #press(key: string, ref: string | undefined): Promise<Outcome<never>> {
    if (usesTheClipboard.test(key)) throw new Error('There is no clipboard. Use fill.');
    if (!leavesAFieldAlone.test(key)) {
      const { lines } = await this.#surface.look();
      const target = ref ?? lines.findLast(({ text }) => text.includes(' [active]'))?.ref;
      if (lines.some((line) => line.ref === target && this.#disclosure.holdsASecret(line.text))) {
        throw new Error(
          'This field holds a credential, so it takes only Enter, Tab and Escape. Use fill to replace its text.',
        );
      }
    }
    return ref === undefined
      ? this.perform({ key }, () => this.#surface.page.keyboard.press(key))
      : this.performOn(ref, { key }, (element) => element.press(key));
  }
}

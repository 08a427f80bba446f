// The tools with which the model acts on the page.
import { stripVTControlCharacters } from 'node:util';
import type { Locator } from 'playwright-core';
import { z } from 'zod';
import type { ActionTarget, BrowserAction } from '../contract/actions.ts';
import { asError } from '../core/errors.ts';
import { cutText } from '../core/text.ts';
import { locatorCode, selectorOf } from '../playwright/host/server.ts';
import { describeDownload, type AgentPage } from './agent-page.ts';
import type { SecretFilter } from './secret-filter.ts';
import { defineTool, type Tool, type ToolResult } from './tool.ts';

const ref = z.string().describe("The element's ref in the current snapshot, such as e12");
const text = z.string().max(100_000);

/** Any other key could edit or copy a credential in a field, and masking would no longer recognize it. */
export const safeKeys = /^(Enter|Tab|Shift\+Tab|Escape)$/;
export const clipboardKeys = /(Control|Meta)\w*\+(.*\+)?(Key)?[cxv]$|Insert|Shift\+Delete|Copy|Cut|Paste/i;

/** An action on an element, before the element is known. */
type Untargeted<Action = BrowserAction> = Action extends unknown ? Omit<Action, keyof ActionTarget> : never;

export class PageTools {
  readonly #agentPage: AgentPage;
  readonly #secretFilter: SecretFilter;
  /** This identifies the last action and its page if it sent a request, so that a double submit can be refused. */
  #lastSubmit: string | undefined;

  constructor(agentPage: AgentPage, secretFilter: SecretFilter) {
    this.#agentPage = agentPage;
    this.#secretFilter = secretFilter;
  }

  get all(): Tool[] {
    const agentPage = this.#agentPage;
    const typed = (written: string): string => this.#secretFilter.toPage(written);
    return [
      defineTool('navigate', 'Opens an http or https address in the current tab.', { url: text }, ({ url }) =>
        this.perform({ tool: 'navigate', url }, () => this.#navigate(typed(url))),
      ),
      defineTool('click', 'Clicks an element. It also ticks a checkbox or a radio button.', { ref }, ({ ref }) =>
        this.#performOn(ref, { tool: 'click' }, (element) => element.click()),
      ),
      defineTool('hover', 'Moves the pointer over an element, such as a menu that opens so.', { ref }, ({ ref }) =>
        this.#performOn(ref, { tool: 'hover' }, (element) => element.hover()),
      ),
      defineTool(
        'fill',
        'Replaces the text of a field. A date field takes YYYY-MM-DD.',
        { ref, text },
        ({ ref, text }) => this.#performOn(ref, { tool: 'fill', text }, (element) => this.#fill(element, typed(text))),
      ),
      defineTool(
        'select',
        'Chooses options of a select element, by label or by value.',
        { ref, values: z.array(text).max(100) },
        ({ ref, values }) =>
          this.#performOn(ref, { tool: 'select', values }, (element) => element.selectOption(values.map(typed))),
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
          const scroll = (): Promise<void> => agentPage.page.mouse.wheel(0, direction === 'down' ? 600 : -600);
          return ref === undefined
            ? this.perform({ tool: 'scroll', direction }, scroll)
            : this.#performOn(ref, { tool: 'scroll', direction }, (element) => element.hover().then(scroll));
        },
      ),
      defineTool(
        'switch_tab',
        'Works in another tab. The next node starts in the tab that this one started in, unless you close that.',
        { tab: z.int() },
        ({ tab }) =>
          this.perform({ tool: 'switch_tab', tab }, async () => {
            const page = agentPage.tabs[tab - 1];
            if (!page) throw new Error(`There is no tab ${tab}.`);
            agentPage.switchTo(page);
          }),
      ),
      defineTool('close_tab', 'Closes the current tab.', {}, () =>
        this.perform({ tool: 'close_tab' }, () => agentPage.page.close()),
      ),
      defineTool(
        'answer_dialog',
        'Accepts or dismisses the open dialog. A prompt takes text.',
        { accept: z.boolean(), text: text.optional() },
        ({ accept, text }) =>
          this.#act({ tool: 'answer_dialog', accept, text: text ?? null }, () =>
            agentPage.answerDialog((dialog) => (accept ? dialog.accept(text && typed(text)) : dialog.dismiss())),
          ),
      ),
    ];
  }

  /** Returns the element with this ref, and a description of it that also works in later runs. */
  async locate(ref: string): Promise<{ element: Locator; target: ActionTarget }> {
    this.#checkNoDialog();
    const element = this.#agentPage.element(ref);
    const normal = await element.normalize().then(selectorOf, (cause: unknown) => {
      throw new Error(`The element ${ref} is no longer on the page.`, { cause });
    });
    const { role = null, name, text = '' } = this.#agentPage.snapshot.lineOf(ref) ?? {};
    // A label that wraps a select element includes the text of every option, so a role locator is more stable.
    const byRole =
      role === 'combobox' && name && normal.startsWith('internal:label')
        ? this.#agentPage.page.getByRole(role, { name })
        : undefined;
    const selector = byRole && (await byRole.count()) === 1 ? selectorOf(byRole) : normal;
    const state = role === 'checkbox' || role === 'radio' ? { wasChecked: text.includes(' [checked]') } : undefined;
    return { element, target: { ...state, selector, locator: locatorCode(selector), role } };
  }

  async perform(action: BrowserAction, work: () => Promise<unknown>): Promise<ToolResult<never>> {
    this.#checkNoDialog();
    return this.#act(action, work);
  }

  async #performOn(
    ref: string,
    action: Untargeted,
    work: (element: Locator) => Promise<unknown>,
  ): Promise<ToolResult<never>> {
    const { element, target } = await this.locate(ref);
    return this.perform({ ...action, ...target }, () => work(element));
  }

  async #act(action: BrowserAction, work: () => Promise<unknown>): Promise<ToolResult<never>> {
    const attempt = JSON.stringify([action, this.#agentPage.snapshot.text.replaceAll(' [active]', '')]);
    if (attempt === this.#lastSubmit) {
      throw new Error(
        'You have just done this, it sent a request, and the page has not changed. It is not sent again. Wait, or look for its result.',
      );
    }
    const { effects, failure, downloads } = await this.#agentPage.act(work);
    this.#lastSubmit = effects.sent.length > 0 ? attempt : undefined;
    const report = [
      failure ? `Failed: ${cutText(stripVTControlCharacters(failure.message), 1500)}` : 'Done.',
      ...effects.sent.map((request) => `The page sent ${request}`),
      ...downloads.map(describeDownload),
      ...(effects.openedTab ? ['A new tab has opened.'] : []),
    ];
    const hasFailed = failure !== undefined || downloads.some(({ error }) => error);
    return { text: report.join('\n'), hasFailed, action: { ...action, ...effects } };
  }

  #checkNoDialog(): void {
    if (this.#agentPage.dialog) throw new Error('A dialog is open. Answer it first, with answer_dialog.');
  }

  /** Allows only http and https, because a data: page that the model wrote could reveal a credential typed into it. */
  async #navigate(url: string): Promise<void> {
    if (!/^https?:\/\//i.test(url) && !this.#secretFilter.containsSecret(url.slice(0, url.search(/[/:?]|$/))))
      throw new Error('Give a whole http or https address.');
    await this.#agentPage.page.goto(url).catch((error: unknown) => {
      if (!asError(error).message.includes('Download is starting')) throw error;
    });
  }

  async #fill(element: Locator, text: string): Promise<void> {
    await element.fill(text);
    // A field can truncate or reformat a credential, so its resulting value is hidden too.
    if (this.#secretFilter.containsSecret(text))
      this.#secretFilter.hide(await element.inputValue({ timeout: 1000 }).catch(() => ''));
  }

  async #press(key: string, ref: string | undefined): Promise<ToolResult<never>> {
    if (clipboardKeys.test(key)) throw new Error('There is no clipboard. Use fill.');
    if (!safeKeys.test(key)) {
      const { lines } = await this.#agentPage.refreshSnapshot();
      const target = ref ?? lines.findLast(({ text }) => text.includes(' [active]'))?.ref;
      if (lines.some((line) => line.ref === target && this.#secretFilter.containsSecret(line.text))) {
        throw new Error(
          'This field holds a credential, so it takes only Enter, Tab and Escape. Use fill to replace its text.',
        );
      }
    }
    return ref === undefined
      ? this.perform({ tool: 'press', key }, () => this.#agentPage.page.keyboard.press(key))
      : this.#performOn(ref, { tool: 'press', key }, (element) => element.press(key));
  }
}

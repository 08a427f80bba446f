// Performs and reports the model's actions on the page. It also has the tools that need no file of their own.
import { stripVTControlCharacters } from 'node:util';
import type { Locator } from 'playwright-core';
import { z } from 'zod';
import { isNear, type ActionTarget, type BrowserAction, type Point } from '../contract/actions.ts';
import { asError } from '../core/errors.ts';
import { cutText } from '../core/text.ts';
import { describeDownload, type AgentPage } from './agent-page.ts';
import { locate, ref, type Place } from './places.ts';
import type { SecretFilter } from './secret-filter.ts';
import type { Spot } from './spots.ts';
import { defineTool, type Tool, type ToolResult } from './tool.ts';

const text = z.string().max(100_000);
const wheel = { down: [0, 600], up: [0, -600], right: [600, 0], left: [-600, 0] } as const;

/** An action on an element, before the element is known. */
type Untargeted<Action = BrowserAction> = Action extends unknown ? Omit<Action, keyof ActionTarget> : never;

/** An action's work can change what is recorded, and add to what the model is told. */
export interface Report {
  action: BrowserAction;
  notes: string[];
}
type Work = (report: Report) => Promise<unknown>;

interface Attempt {
  what: string;
  position: Point | undefined;
}

export class PageTools {
  readonly #agentPage: AgentPage;
  readonly #secretFilter: SecretFilter;
  /** This identifies the last action and its page if it sent a request, so that a double submit can be refused. */
  #lastSubmit: Attempt | undefined;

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
      defineTool(
        'select',
        'Chooses options of a select element, by label or by value.',
        { ref, values: z.array(text).max(100) },
        ({ ref, values }) =>
          this.#performOn(ref, { tool: 'select', values }, (element) => element.selectOption(values.map(typed))),
      ),
      defineTool(
        'scroll',
        'Scrolls by a screen, over an element if one is named. The snapshot covers the whole page, so this is for screenshots, and for lists that load as they scroll.',
        { direction: z.enum(['down', 'up', 'left', 'right']), ref: ref.optional() },
        ({ direction, ref }) => {
          const scroll = (): Promise<void> => agentPage.page.mouse.wheel(wheel[direction][0], wheel[direction][1]);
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

  async locate(place: Place | string): Promise<Spot> {
    this.#checkNoDialog();
    return locate(this.#agentPage, this.#secretFilter, typeof place === 'string' ? { ref: place } : place);
  }

  /** `check` runs once the page has settled. If it throws, the action has failed. */
  async perform(action: BrowserAction, work: Work, check?: Work): Promise<ToolResult<never>> {
    this.#checkNoDialog();
    return this.#act(action, work, check);
  }

  async #performOn(
    ref: string,
    action: Untargeted,
    work: (element: Locator) => Promise<unknown>,
  ): Promise<ToolResult<never>> {
    const { element, target } = await this.locate(ref);
    return this.perform({ ...action, ...target }, () => work(element));
  }

  async #act(action: BrowserAction, work: Work, check?: Work): Promise<ToolResult<never>> {
    const agentPage = this.#agentPage;
    const attempt = attemptOf(action, agentPage.snapshot.text);
    if (attempt.what === this.#lastSubmit?.what && isNear(attempt.position, this.#lastSubmit.position)) {
      throw new Error(
        'You have just done this, it sent a request, and the page has not changed. It is not sent again. Wait, or look for its result.',
      );
    }
    const [report, tabsBefore]: [Report, number] = [{ action, notes: [] }, agentPage.tabs.length];
    const { effects, failure, downloads } = await agentPage.act(() => work(report), check && (() => check(report)));
    this.#lastSubmit = effects.sent.length > 0 ? attempt : undefined;
    const lines = [
      failure ? `Failed: ${cutText(stripVTControlCharacters(failure.message), 1500)}` : 'Done.',
      ...report.notes,
      ...effects.sent.map((request) => `The page sent ${request}`),
      ...downloads.map(describeDownload),
      ...(effects.openedTab && agentPage.tabs.length > tabsBefore ? ['A new tab has opened.'] : []),
    ];
    const hasFailed = failure !== undefined || downloads.some(({ error }) => error);
    return { text: lines.join('\n'), hasFailed, action: { ...report.action, ...effects } };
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
}

/** Two ways to do one thing are the same attempt, such as a click by ref and one by point, or `fill` and `type`. */
function attemptOf(action: BrowserAction, snapshot: string): Attempt {
  const { tool, selector, position, text, paths, onto }: Partial<ActionTarget> & Record<string, unknown> = action;
  const isClick = tool === 'click' || (tool === 'save_pdf' && selector !== undefined);
  const done = isClick || 'paths' in action || tool === 'fill' || tool === 'type' ? [text, paths] : [tool, onto];
  const what = selector === undefined || tool === 'press' || tool === 'select' ? action : [selector, done];
  return { what: JSON.stringify([what, snapshot.replaceAll(' [active]', '')]), position };
}

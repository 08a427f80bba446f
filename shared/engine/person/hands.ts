// Performs a person's input on the page. It goes through the guard and the proxy, as a script's calls do.
import type { FileChooser } from 'playwright-core';
import type { AgentPage } from '../../agent/agent-page.ts';
import { payloadsOf } from '../../agent/file-tools.ts';
import { clipboardKeys, safeKeys } from '../../agent/keyboard-tools.ts';
import type { SecretFilter } from '../../agent/secret-filter.ts';
import type { BrowserAction } from '../../contract/actions.ts';
import type { PageInput, Picker } from '../../contract/live.ts';
import { ignore } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { Overlay } from '../browser/live-view.ts';
import type { ScriptContext } from '../context.ts';
import { focusedOn, hoveredOn, type Element } from './elements.ts';
import { Gestures } from './gestures.ts';
import { pointedAt } from './pointing.ts';
import type { Recorder } from './recorder.ts';

type Input<Type extends PageInput['type']> = Extract<PageInput, { type: Type }>;
type Pointer = Extract<PageInput, { type: 'move' | 'down' | 'up' }>;

/** These move around the page or inside a field, and a script has no need of them. */
const unrecordedKeys = /^(Shift\+)?(Tab|Page(Up|Down)|Home|End)$/;

export class Hands {
  readonly #context: ScriptContext;
  readonly #agentPage: AgentPage;
  readonly #filter: SecretFilter;
  readonly #recorder: Recorder;
  readonly #gestures: Gestures;
  #open: { picker: Picker; answer: (values: string[]) => Promise<void> } | undefined;
  /** The button is down on a picker, and the page has not been told. */
  #isPressWithheld = false;
  /** The field that had the focus after the last key. Looking it up again would delay each key. */
  #typingIn: Element | undefined;

  constructor(context: ScriptContext, agentPage: AgentPage, filter: SecretFilter, recorder: Recorder) {
    this.#context = context;
    this.#agentPage = agentPage;
    this.#filter = filter;
    this.#recorder = recorder;
    this.#gestures = new Gestures(recorder);
    const listen = (page: AgentPage['page']): unknown =>
      page
        .on('filechooser', (chooser) => void this.#offerFiles(chooser).catch(ignore))
        .on('download', (download) => recorder.noteDownload(download.suggestedFilename()));
    agentPage.tabs.forEach(listen);
    agentPage.page.context().on('page', listen);
  }

  get overlay(): Omit<Overlay, 'problem'> {
    const [{ tabs, page, dialog }, { newest }] = [this.#agentPage, this.#recorder];
    return {
      tab: tabs.indexOf(page) + 1,
      dialog: dialog
        ? { type: dialog.type(), message: cutText(dialog.message(), 2000), text: cutText(dialog.defaultValue(), 2000) }
        : null,
      picker: this.#open?.picker ?? null,
      sent: this.#recorder.allSent,
      ...(newest && { newest }),
    };
  }

  /** Returns when the page has the input, or has opened a dialog. */
  async perform(input: PageInput): Promise<void> {
    const agentPage = this.#agentPage;
    if (input.type === 'dialog') return this.#answerDialog(input);
    if (agentPage.dialog) {
      if (input.type === 'move' || input.type === 'up') return;
      throw new Error('A dialog is open. Answer it first.');
    }
    if (input.type !== 'move' && input.type !== 'text' && input.type !== 'key') this.#typingIn = undefined;
    const open = this.#open;
    if (input.type !== 'move' && input.type !== 'up') this.#open = undefined;
    await agentPage.untilDialog(input.type === 'choose' ? this.#choose(open?.answer, input.values) : this.#send(input));
  }

  async #send(input: Exclude<PageInput, Input<'dialog' | 'choose'>>): Promise<void> {
    const agentPage = this.#agentPage;
    const { page } = agentPage;
    switch (input.type) {
      case 'move':
        return page.mouse.move(input.x, input.y);
      case 'down':
        return this.#pressButton(input);
      case 'up':
        await page.mouse.move(input.x, input.y);
        if (this.#isPressWithheld) return undefined;
        await this.#gestures.beforeRelease(page, input);
        // A click that closes its window has worked.
        return page.mouse.up({ button: input.button, clickCount: input.clicks }).catch((error: unknown) => {
          if (!page.isClosed()) throw error;
        });
      case 'scroll':
        await page.mouse.move(input.x, input.y);
        return page.mouse.wheel(input.dx, input.dy);
      case 'key':
        return this.#pressKey(input.key);
      case 'text':
        // A single character goes as a key, because many fields listen for keys.
        return this.#type((field) => page.keyboard[field && input.text.length > 1 ? 'insertText' : 'type'](input.text));
      case 'credential':
        return this.#typeCredential(input.key);
      case 'tab':
        return this.#record({ tool: 'switch_tab', tab: input.tab }, async () => {
          const tab = agentPage.tabs[input.tab - 1];
          if (!tab) throw new Error(`There is no tab ${input.tab}.`);
          agentPage.switchTo(tab);
        });
      case 'close_tab':
        if (agentPage.tabs.length === 1) throw new Error('The last tab cannot be closed.');
        return this.#record({ tool: 'close_tab' }, () => page.close());
      case 'navigate':
        // A data: page that a person wrote could reveal a credential typed into it.
        if (!/^https?:\/\//i.test(input.url)) throw new Error('Give a whole http or https address.');
        return this.#record({ tool: 'navigate', url: input.url }, () => page.goto(input.url, { waitUntil: 'commit' }));
      case 'record':
        return this.#recorder.checkpoint(input.checkpoint);
      case 'point':
        return this.#recorder.point({ purpose: input.purpose, ...(await pointedAt(page, input)) });
      case 'dismiss':
        return undefined;
    }
  }

  async #record(action: BrowserAction, work: () => Promise<unknown>): Promise<void> {
    await this.#recorder.begin(action);
    await work();
  }

  /** No picture shows the list of a select element or a date picker, so the person gets those from us. */
  async #pressButton({ x, y, button, clicks = 1 }: Pointer): Promise<void> {
    const { page } = this.#agentPage;
    await page.mouse.move(x, y);
    const element = clicks === 1 || button === 'right' ? await hoveredOn(page) : undefined;
    this.#isPressWithheld = element?.kind === 'picker' && button !== 'right';
    if (element && this.#isPressWithheld) return this.#offerPicker(element);
    await this.#gestures.beforePress(page, { x, y, button, clicks }, element);
    await page.mouse.down({ button, clickCount: clicks });
  }

  async #offerPicker({ locator, target, picker }: Element): Promise<void> {
    if (!picker) return;
    await locator.focus();
    const answer = async ([value = '']: string[]): Promise<void> => {
      if (picker.kind !== 'select')
        return this.#record({ tool: 'fill', ...target, text: value }, () => locator.fill(value));
      const index = picker.options.findIndex((option) => option.value === value);
      if (index < 0) throw new Error('The list has no such option.');
      const { label = value } = picker.options[index] ?? {};
      await this.#record({ tool: 'select', ...target, values: [label] }, () => locator.selectOption({ index }));
    };
    this.#open = { picker, answer };
  }

  async #offerFiles(chooser: FileChooser): Promise<void> {
    const { files } = this.#context;
    const [paths, isAField] = await Promise.all([
      files.pathsOfFiles(limits.listLength),
      chooser.element().evaluate((field: HTMLElement) => field.matches('input:hover') && field.offsetParent !== null),
    ]);
    const answer = async (chosen: string[]): Promise<void> => {
      const payloads = await payloadsOf(files, chosen);
      this.#recorder.replace((last) =>
        last.tool === 'click' ? { ...last, tool: 'upload', paths: chosen, isAField } : last,
      );
      await chooser.setFiles(payloads);
    };
    this.#open = { picker: { kind: 'files', paths, isMultiple: chooser.isMultiple() }, answer };
  }

  async #choose(answer: ((values: string[]) => Promise<void>) | undefined, values: string[]): Promise<void> {
    if (!answer) throw new Error('Nothing is open to choose from. Click the field again.');
    await answer(values);
  }

  async #pressKey(key: string): Promise<void> {
    if (clipboardKeys.test(key)) throw new Error("The run's browser has no clipboard. Paste from your own.");
    const { page } = this.#agentPage;
    const press = (): Promise<void> => page.keyboard.press(key);
    if (safeKeys.test(key)) this.#typingIn = undefined;
    if (unrecordedKeys.test(key) && safeKeys.test(key)) return press();
    const element = this.#typingIn ?? (await focusedOn(page));
    const isLineBreak = key === 'Enter' && (await element?.locator.evaluate((field) => field.localName !== 'input'));
    if (element?.kind === 'field' && (!safeKeys.test(key) || isLineBreak)) return this.#typeInto(element, press);
    if (unrecordedKeys.test(key)) return press();
    await this.#record({ tool: 'press', ...element?.target, key }, press);
  }

  async #type(send: (field: Element | undefined) => Promise<void>): Promise<void> {
    const element = this.#typingIn ?? (await focusedOn(this.#agentPage.page));
    if (element?.kind === 'field' || element?.picker?.kind === 'field')
      return this.#typeInto(element, () => send(element));
    if (element?.target.wasChecked !== undefined) await this.#recorder.begin({ tool: 'click', ...element.target });
    await send(undefined);
  }

  async #typeInto(field: Element, send: () => Promise<void>): Promise<void> {
    const isFirstKey = await this.#recorder.beginTyping(field);
    // What is left of a credential that has been edited would no longer be recognized, and so not be covered.
    if (isFirstKey && this.#context.secrets.keysIn((await stateOf(field))?.text ?? '').size > 0)
      await field.locator.clear();
    await send();
    const after = await stateOf(field);
    if (after) this.#recorder.noteText(after.text);
    this.#typingIn = after?.isFocused ? field : undefined;
  }

  async #typeCredential(key: string): Promise<void> {
    if (!this.#filter.keys.has(key)) throw new Error(`This workflow does not use the credential ${cutText(key, 100)}.`);
    const field = await focusedOn(this.#agentPage.page);
    if (field?.kind !== 'field') throw new Error('Click the field first.');
    // A field that cuts or reformats the value would show it in a form that is not recognized.
    await field.locator.evaluate((element) => element.style.setProperty('-webkit-text-security', 'disc'));
    await this.#record({ tool: 'fill', ...field.target, text: `##${key}##` }, async () => {
      await field.locator.fill(this.#context.secrets.tokens.placeholder(key));
      this.#recorder.noteText(this.#context.secrets.tokens.placeholder(key));
    });
  }

  async #answerDialog({ accept, text }: Input<'dialog'>): Promise<void> {
    const agentPage = this.#agentPage;
    if (!agentPage.dialog) throw new Error('No dialog is open.');
    await this.#record({ tool: 'answer_dialog', accept, text: text ?? null }, () =>
      agentPage.untilDialog(agentPage.answerDialog((dialog) => (accept ? dialog.accept(text) : dialog.dismiss()))),
    );
  }
}

/** Undefined if the key has taken the field away, as the last digit of a code can. */
async function stateOf({ locator }: Element): Promise<{ text: string; isFocused: boolean } | undefined> {
  const states = locator.evaluateAll((fields: HTMLElement[]) =>
    fields.map((field) => ({
      text: field.isContentEditable ? field.innerText : (field as HTMLInputElement).value,
      isFocused: field.matches(':focus'),
    })),
  );
  return (await states.catch(ignore))?.[0];
}

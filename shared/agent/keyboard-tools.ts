// The tools with which the model enters text and presses keys.
import type { Locator } from 'playwright-core';
import { z } from 'zod';
import { limits } from '../core/limits.ts';
import { cutText } from '../core/text.ts';
import type { AgentPage } from './agent-page.ts';
import { FieldWatch, type Entry, type Field } from './field-watch.ts';
import type { PageTools, Report } from './page-tools.ts';
import { ref } from './places.ts';
import { isSameText } from './same-text.ts';
import type { SecretFilter } from './secret-filter.ts';
import { defineTool, type Tool, type ToolResult } from './tool.ts';

/** Any other key could edit or copy a credential in a field, and masking would no longer recognize it. */
export const safeKeys = /^(Enter|Tab|Shift\+Tab|Escape)$/;
export const clipboardKeys = /(Control|Meta)\w*\+(.*\+)?(Key)?[cxv]$|Insert|Shift\+Delete|Copy|Cut|Paste/i;

const lineTypes = ['text', 'password', 'email', 'number', 'search', 'tel', 'url'];
const longestFillByKeys = 100;

export function keyboardTools(pageTools: PageTools, agentPage: AgentPage, secretFilter: SecretFilter): Tool[] {
  const keyboard = new Keyboard(pageTools, agentPage, secretFilter);
  return [
    defineTool(
      'fill',
      'Replaces the text of a field. A date field takes YYYY-MM-DD.',
      { ref, text: z.string().max(100_000) },
      ({ ref, text }) => keyboard.enter('fill', ref, text),
    ),
    defineTool(
      'type',
      'Replaces the text of a field key by key, for a field that reacts to keys or did not take fill. With no ref, it types where the focus is.',
      { text: z.string().min(1).max(limits.typedKeys), ref: ref.optional() },
      ({ ref, text }) => keyboard.type(ref, text),
    ),
    defineTool(
      'press',
      'Presses a key, such as Enter or ArrowDown, on an element or where the focus is.',
      { key: z.string().max(40), ref: ref.optional() },
      ({ key, ref }) => keyboard.press(ref, key),
    ),
  ];
}

class Keyboard {
  readonly #pageTools: PageTools;
  readonly #agentPage: AgentPage;
  readonly #filter: SecretFilter;

  constructor(pageTools: PageTools, agentPage: AgentPage, filter: SecretFilter) {
    this.#pageTools = pageTools;
    this.#agentPage = agentPage;
    this.#filter = filter;
  }

  async press(ref: string | undefined, key: string): Promise<ToolResult<never>> {
    if (clipboardKeys.test(key)) throw new Error('There is no clipboard. Use fill.');
    if (key.includes('##')) throw new Error('This presses one key. Enter a credential with fill or type.');
    const { element, target } = ref ? await this.#pageTools.locate(ref) : {};
    return this.#pageTools.perform({ tool: 'press', key, ...target }, async () => {
      if (!safeKeys.test(key)) await this.#focusOutsideCredentials(element);
      await (element ?? this.#agentPage.page.keyboard).press(key);
    });
  }

  async type(ref: string | undefined, written: string): Promise<ToolResult<never>> {
    const text = this.#filter.toPage(written);
    // A line break is the Enter key, which can submit a form.
    if (/\p{Cc}/u.test(this.#filter.reveal(text)))
      throw new Error('A line break or a tab cannot be typed. Use fill, or press Enter or Tab.');
    if (ref) return this.enter('type', ref, written);
    return this.#pageTools.perform({ tool: 'type', text: written, isAField: false }, () => this.#typeFreely(text));
  }

  async enter(tool: 'fill' | 'type', ref: string, written: string): Promise<ToolResult<never>> {
    const { element, target } = await this.#pageTools.locate(ref);
    const text = this.#filter.toPage(written);
    const isSecret = this.#filter.containsSecret(text);
    const filling = { tool: 'fill', text: written, ...target } as const;
    const typing = { ...filling, tool: 'type', isAField: true } as const;
    let watch: FieldWatch | undefined;

    const work = async (report: Report): Promise<void> => {
      watch = await FieldWatch.on(element);
      try {
        if (tool === 'type' && watch.field.type === 'none') {
          report.action = { ...typing, isAField: false };
          return await this.#typeFreely(text, element);
        }
        if (tool === 'fill' && !needsKeys(watch.field, this.#filter.reveal(text), isSecret))
          return await element.fill(text);
        report.action = typing;
        await element.clear();
        await element.pressSequentially(text, { timeout: typingMs(this.#filter.reveal(text)) });
        // A date picker's field often blocks every key, and still takes a value.
        const entry = tool === 'fill' ? await watch.read() : undefined;
        if (entry?.wereKeysBlocked && entry.values.join('') === '') {
          report.action = filling;
          await element.fill(text);
        }
      } finally {
        await watch.stop();
        if (isSecret) await this.#hidePieces(watch);
      }
    };
    const check = async (report: Report): Promise<void> => {
      const entry = watch?.field.type === 'none' ? undefined : await watch?.read();
      if (!watch || !entry) return;
      if (isSecret) await this.#hidePieces(watch);
      const usedKeys = report.action.tool === 'type';
      if (tool === 'fill' && !entry.neededKeys && !watch.field.hasKeyHandler) report.action = filling;
      const isShown = !isSecret && watch.field.type !== 'password';
      const shown = isShown ? ` It shows ${JSON.stringify(this.#shortened(entry.value))}.` : '';
      if (!this.#hasTaken(watch.field, entry, text, usedKeys)) throw new Error(notTaken(watch.field, shown, usedKeys));
      if (!isSecret) await watch.showDots(false);
      if (isShown && entry.value.trim() !== text.trim() && entry.values.length === 1)
        report.notes.push(`The field has reformatted the text.${shown}`);
    };
    return this.#pageTools.perform(tool === 'fill' ? filling : typing, work, check);
  }

  #hasTaken({ type }: Field, { value, values }: Entry, text: string, usedKeys: boolean): boolean {
    // The keys of a date or a time field are nothing like its value.
    if (usedKeys && /date|time|month|week/.test(type)) return value !== '';
    return [value, values.join('')].some(
      (held) => this.#filter.mask(held) === text || isSameText(this.#filter.reveal(text), this.#filter.reveal(held)),
    );
  }

  #shortened(value: string): string {
    return this.#filter.toPage(cutText(this.#filter.toModel(value), 200));
  }

  /** A credential that a field has cut, reformatted or spread over several boxes would not be recognized. */
  async #hidePieces(watch: FieldWatch): Promise<void> {
    const entry = await watch.read();
    // A snapshot leaves out the text of an editor, so no picture would cover it.
    if (entry && this.#filter.containsSecret(entry.value) && watch.field.type !== 'editor') return;
    await watch.showDots(true);
    if (entry?.values.length === 1 && entry.value.length > 3) this.#filter.hide(entry.value);
  }

  /** For keys that go to something other than a field of the snapshot, such as a canvas. */
  async #typeFreely(text: string, element?: Locator): Promise<void> {
    if (this.#filter.containsSecret(text))
      throw new Error(
        'A credential can be typed only into a field that has a ref, since it could not be covered elsewhere.',
      );
    const role = await this.#focusOutsideCredentials(element);
    if (role === 'button' && text.includes(' '))
      throw new Error('The focus is on a button, which each space would press. Click a field first.');
    await this.#agentPage.page.keyboard.type(text);
  }

  /** Returns the role of what has the focus. An element that cannot take the focus leaves it where it was. */
  async #focusOutsideCredentials(element: Locator | undefined): Promise<string | undefined> {
    await element?.focus();
    const { lines } = await this.#agentPage.look();
    const focused = lines.findLast(({ text }) => text.includes(' [active]'));
    if (lines.some((line) => line.ref === focused?.ref && this.#filter.containsSecret(line.text))) {
      throw new Error(
        'This field holds a credential, so it takes only Enter, Tab and Escape. Use fill to replace its text.',
      );
    }
    return focused?.role;
  }
}

/**
 * Entering text a second time could submit it twice, so the way is chosen beforehand. Text that is too long may be for a
 * row of boxes. A credential goes key by key, because the model cannot see what became of it.
 */
function needsKeys({ type, maxLength, hasKeyHandler }: Field, text: string, isSecret: boolean): boolean {
  if (!lineTypes.includes(type) || text === '' || text.length > longestFillByKeys || /\p{Cc}/u.test(text)) return false;
  return isSecret || hasKeyHandler || (maxLength > 0 && text.length > maxLength);
}

function typingMs(text: string): number {
  return 10_000 + 100 * text.length;
}

function notTaken({ maxLength }: Field, shown: string, usedKeys: boolean): string {
  const limit = maxLength > 0 ? ` It holds at most ${maxLength} characters.` : '';
  const remedy = usedKeys ? 'check the format that it wants' : 'try type, or another format';
  return `The field did not take the text.${shown}${limit} Unless the page has already used the text, ${remedy}.`;
}

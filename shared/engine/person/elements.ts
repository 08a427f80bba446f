// Finds the element that a person's pointer or keys are on, and names it as the model's actions do.
import type { Locator, Page } from 'playwright-core';
import type { ActionTarget } from '../../contract/actions.ts';
import type { Picker } from '../../contract/live.ts';
import { ignore } from '../../core/errors.ts';
import { locatorCode, selectorOf } from '../../playwright/host/server.ts';

export interface Element extends Facts {
  locator: Locator;
  target: ActionTarget;
}

interface Facts {
  /** A `label` is one whose control is a field or a picker, which a click on it only focuses. */
  kind: 'field' | 'picker' | 'label' | 'other';
  isPassword: boolean;
  /** The password is one that works only once. */
  isCode?: boolean;
  picker?: Picker;
  role: string | null;
  wasChecked?: boolean;
}

const timeout = 1500;

export function hoveredOn(page: Page): Promise<Element | undefined> {
  // A page in quirks mode matches a bare :hover on links only.
  return deepest(page, ':hover:nth-child(n):not(html, body)');
}

export function focusedOn(page: Page): Promise<Element | undefined> {
  return deepest(page, ':focus:not(html, body)');
}

/** A frame's own element matches in its parent too, so the innermost frame is asked first. */
async function deepest(page: Page, selector: string): Promise<Element | undefined> {
  for (const frame of page.frames().toReversed()) {
    const found = frame.locator(`${selector}:not(iframe)`).last();
    const element =
      frame.url() !== '' && (await found.count().catch(ignore)) && (await describe(page, found).catch(ignore));
    if (element) return element;
  }
  return undefined;
}

async function describe(page: Page, found: Locator): Promise<Element> {
  const [facts, normal] = await Promise.all([found.evaluate(factsOf, undefined, { timeout }), found.normalize()]);
  const { role, wasChecked } = facts;
  // A label that wraps a select element includes the text of every option, so a role locator is more stable.
  const byRole = role === 'combobox' ? await byRoleAndName(page, found) : undefined;
  const selector = selectorOf(byRole ?? normal);
  const state = wasChecked === undefined ? undefined : { wasChecked };
  return {
    ...facts,
    locator: page.locator(selector),
    target: { ...state, selector, locator: locatorCode(selector), role },
  };
}

async function byRoleAndName(page: Page, found: Locator): Promise<Locator | undefined> {
  const name = await found.evaluate(ownLabelOf, undefined, { timeout });
  const locator = page.getByRole('combobox', { name });
  return name && (await locator.count()) === 1 ? locator : undefined;
}

/** Runs in the page. */
function ownLabelOf(element: HTMLSelectElement): string {
  const label = element.closest('label');
  const parts = [...(label?.childNodes ?? [])].filter((child) => !child.contains(element));
  return parts
    .map(({ textContent }) => textContent)
    .join('')
    .trim();
}

/** Runs in the page. */
function factsOf(element: HTMLElement): Facts {
  const control = element.closest('label')?.control ?? element;
  const [input, select] = [control as HTMLInputElement, control as HTMLSelectElement];
  const type = control.localName === 'input' ? input.type : control.localName;
  const isOwn = control === element;
  const facts = { isPassword: false, role: null };
  if (type === 'checkbox' || type === 'radio')
    return { ...facts, kind: 'other', role: type, wasChecked: input.checked };
  if (control.matches(':disabled, [readonly]')) return { ...facts, kind: 'other' };
  if (type === 'select' && !select.multiple && select.size <= 1) {
    const options = [...select.options].slice(0, 1000).map(({ value, label, disabled }) => {
      return { value: value.slice(0, 200), label: label.slice(0, 200), isDisabled: disabled };
    });
    const picker = { kind: 'select' as const, options, value: select.value.slice(0, 200) };
    return { ...facts, kind: isOwn ? 'picker' : 'label', role: 'combobox', picker };
  }
  if (['date', 'time', 'datetime-local', 'month', 'week', 'color'].includes(type))
    return { ...facts, kind: isOwn ? 'picker' : 'label', picker: { kind: 'field', type, value: input.value } };
  const isField = ['text', 'password', 'email', 'number', 'search', 'tel', 'url', 'textarea'].includes(type);
  if (!isField && !control.isContentEditable) return { ...facts, kind: 'other' };
  // A page may show a password in a plain field on request, and a one-time code is always in one.
  const hints = `${type} ${input.autocomplete} ${input.name} ${input.id}`;
  const isPassword = /passw|passc|passp|pwd|secret|one-time|otp|\bpin\b/i.test(hints);
  return { kind: isOwn ? 'field' : 'label', isPassword, isCode: /one-time|otp/i.test(hints), role: 'textbox' };
}

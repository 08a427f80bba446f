// Detects form input that reloading the page would lose. The first two functions run in the page.
import type { Page } from 'playwright-core';

/** Frameworks such as React update a field's default value as the user types, so edited fields are tracked too. */
export function noteEditedFields(): void {
  const edited = new WeakSet<object>();
  // A remote page gets this again from each process that attaches to it.
  if (!Reflect.defineProperty(window, Symbol.for('edited'), { value: edited })) return;
  window.addEventListener('input', (event) => edited.add(event.composedPath()[0] ?? event), true);
}

function frameHasTypedInput(): boolean {
  const edited = Reflect.get(window, Symbol.for('edited')) as WeakSet<object> | undefined;
  const isTyped = (element: Element): boolean => {
    const wasEdited = edited?.has(element) ?? false;
    if (element instanceof HTMLInputElement && ['checkbox', 'radio'].includes(element.type)) {
      return wasEdited || element.checked !== element.defaultChecked;
    }
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
      const untouched = element.cloneNode(true) as HTMLInputElement;
      const form = document.createElement('form');
      form.append(untouched);
      form.reset();
      return element.value !== untouched.value || (wasEdited && element.value !== '');
    }
    if (element instanceof HTMLSelectElement) {
      const untouched = element.cloneNode(true) as HTMLSelectElement;
      return wasEdited || [...element.options].some((option, i) => option.selected !== untouched.options[i]?.selected);
    }
    return wasEdited && element.textContent !== '';
  };
  const search = (root: Document | ShadowRoot): boolean =>
    [...root.querySelectorAll('*')].some(
      (element) => isTyped(element) || (element.shadowRoot && search(element.shadowRoot)),
    );
  return search(document);
}

export async function hasTypedInput(page: Page): Promise<boolean> {
  // A frame that has not begun to load has no URL, and evaluating in it would hang.
  const frames = page.frames().filter((frame) => frame.url() !== '');
  const results = frames.map((frame) => frame.evaluate(frameHasTypedInput).catch(() => !frame.isDetached()));
  return (await Promise.all(results)).includes(true);
}

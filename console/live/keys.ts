// Turns what a person types into inputs for the page.
import type { KeyboardEvent } from 'react';
import type { PageInput } from '../../shared/client/index.ts';

export const leaveKey = 'F2';
const namedKeys = /^(Enter|Tab|Escape|Backspace|Delete|Home|End|Page(Up|Down)|Arrow(Up|Down|Left|Right))$/;
/** Other shortcuts, and paste above all, stay with the person's own browser. */
const editingLetters = /^[acxyz]$/i;
const longestText = 10_000;

/** Undefined for a key that writes text, since only the text that comes of it shows accents and an IME's work. */
export function keyInputOf(event: KeyboardEvent): PageInput | undefined {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
  // Safari ends a composition before the key that ends it, and marks that key with this code.
  // eslint-disable-next-line @typescript-eslint/no-deprecated
  if (event.nativeEvent.isComposing || event.which === 229) return undefined;
  // The run's browser is on Linux, where Control does what Command does on a Mac. AltGr comes as Control and Alt.
  const hasControl = (ctrlKey || metaKey) && !altKey;
  const isNamed = namedKeys.test(key);
  if (!isNamed && !(hasControl && editingLetters.test(key))) return undefined;
  const parts = [hasControl && 'Control', altKey && 'Alt', shiftKey && 'Shift', isNamed ? key : key.toLowerCase()];
  return { type: 'key', key: parts.filter(Boolean).join('+') };
}

export function textInputsOf(text: string): PageInput[] {
  // A character can take two code units, and must not be cut in half.
  const parts = text.match(new RegExp(`[^]{1,${longestText / 2}}`, 'gu')) ?? [];
  return parts.map((part) => ({ type: 'text', text: part }));
}

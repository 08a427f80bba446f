// Holds the edits that are not saved yet, by the address of their form.
import { useSyncExternalStore } from 'react';
import type { Value } from './form/values.ts';

export interface Draft {
  /** Names the form to a person. */
  title: string;
  /** The form's value as it was read, and as it is edited. Absent if only files were edited. */
  fields?: { base: Value; value: Value } | undefined;
  /** Each revision is the one that was read, or null for a new file. */
  files: Map<string, { text: string; revision: string | null }>;
}

let drafts = new Map<string, Draft>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useDrafts(): Map<string, Draft> {
  return useSyncExternalStore(subscribe, () => drafts);
}

export function draftAt(address: string): Draft | undefined {
  return drafts.get(address);
}

export function setDraft(address: string, draft: Draft | undefined): void {
  drafts = new Map(drafts);
  if (draft && (draft.fields ?? draft.files.size > 0)) drafts.set(address, draft);
  else drafts.delete(address);
  for (const listener of listeners) listener();
}

export function confirmDiscard(title: string): boolean {
  return confirm(`Discard your unsaved edits of ${title}?`);
}

/** Asks first if there are any, and returns false if they are to be kept. */
export function discardAllDrafts(): boolean {
  const titles = [...drafts.values()].map(({ title }) => title).join(', ');
  if (drafts.size > 0 && !confirmDiscard(titles)) return false;
  for (const address of drafts.keys()) setDraft(address, undefined);
  return true;
}

addEventListener('beforeunload', (event) => {
  if (drafts.size > 0) event.preventDefault();
});

// One form's unsaved edits: keeping them, checking them as they are typed, and saving them.
import { keepPreviousData, useQueries, useQuery, type UseMutationResult } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { EditResult, JsonObject, SourceEdit, SourceProblem } from '../../shared/client/index.ts';
import { api, queryClient } from '../connection.ts';
import { useSingleMutation } from '../hooks.ts';
import { queries } from '../queries.ts';
import { sendEdits, useEditor } from './context.ts';
import { draftAt, setDraft, useDrafts, type Draft } from './drafts.ts';
import { fieldOf } from './form/schema.ts';
import { changedFields, isSame, merged, unfinishedIn, type Value, type ValueMap } from './form/values.ts';

interface Form {
  address: string;
  title: string;
  /** The form's value in the file, and the edits that would make it another. */
  saved?: Value;
  editsFor?: (value: JsonObject) => SourceEdit[];
  onSaved?: (value: Value) => void;
}

export interface Editing {
  value: Value;
  setValue: (value: Value) => void;
  /** The texts of the edited files. */
  files: Map<string, string>;
  setFile: (file: string, text: string | undefined) => void;
  /** What the workflow's problems would be after a save. */
  problems: SourceProblem[];
  isChanged: boolean;
  /** The fields and files that someone else has changed since the first edit here, as they are now. */
  theirs: ValueMap | undefined;
  /** It takes whether to save even if the workflow could then not run. */
  saving: UseMutationResult<EditResult, Error, boolean>;
  discard: () => void;
}

const checkDelayMs = 400;

export function useEditing({ address, title, saved, editsFor, onSaved }: Form): Editing {
  const { workflow, source } = useEditor();
  const draft = useDrafts().get(address);
  const { fields, files = new Map<string, never>() } = draft ?? {};
  const stored = [...files.keys()].filter((file) => source.files.includes(file));
  const onDisk = useQueries({ queries: stored.map((file) => queries.sourceFile(workflow.name, file)) });
  const writes = [...files].map(([file, { text, revision: read }]) => {
    const now = stored.includes(file) ? onDisk[stored.indexOf(file)]?.data : null;
    const revision = now === undefined ? read : (now?.revision ?? null);
    return {
      edit: { op: 'write', file, text, revision } as const,
      theirs: revision === read ? undefined : (now?.text ?? null),
    };
  });
  const theirs = [
    ...(fields ? changedFields(fields.base, saved) : []).map((name) => [name, fieldOf(saved, name) ?? null] as const),
    ...writes.flatMap(({ edit, theirs: text }) => (text === undefined ? [] : [[edit.file, text] as const])),
  ];

  const unfinished = unfinishedIn(fields?.value);
  const value = fields && !unfinished && (merged(fields.base, fields.value, saved) as JsonObject);
  const edits = [...((value && editsFor?.(value)) || []), ...writes.map(({ edit }) => edit)];
  const checked = useCheck(edits.filter(({ op }) => op !== 'test'));
  const saving = useSingleMutation({
    async mutationFn(force: boolean) {
      if (unfinished) throw new Error(`Nothing was saved. ${unfinished.reason}`);
      const result = await sendEdits(workflow.name, edits, force);
      // Whatever was typed during the save is kept.
      if (draftAt(address) === draft) setDraft(address, undefined);
      onSaved?.(fields?.value);
      return result;
    },
  });

  const update = (change: (current: Draft) => Partial<Draft>): void => {
    const current = draftAt(address) ?? { title, files: new Map() };
    setDraft(address, { ...current, ...change(current) });
    if (!saving.isPending) saving.reset();
  };
  return {
    value: fields ? fields.value : saved,
    setValue: (changed) =>
      update(({ fields: { base } = { base: saved } }) => ({
        fields: isSame(base, changed) ? undefined : { base, value: changed },
      })),
    files: new Map([...files].map(([file, { text }]) => [file, text])),
    setFile: (file, text) =>
      update((current) => {
        const read = source.files.includes(file)
          ? queryClient.getQueryData(queries.sourceFile(workflow.name, file).queryKey)
          : undefined;
        const changed = new Map(current.files);
        const { revision = null } = changed.get(file) ?? read ?? {};
        if (text === undefined || text === read?.text) changed.delete(file);
        else changed.set(file, { text, revision });
        return { files: changed };
      }),
    problems: checked ?? source.problems,
    isChanged: draft !== undefined,
    theirs: theirs.length > 0 && !saving.isPending ? Object.fromEntries(theirs) : undefined,
    saving,
    discard: () => update(() => ({ fields: undefined, files: new Map() })),
  };
}

/** Undefined if there is nothing to check, or no answer yet. Edits that cannot be made are explained on saving. */
function useCheck(edits: SourceEdit[]): SourceProblem[] | undefined {
  const { name, version } = useEditor().workflow;
  const typed = JSON.stringify(edits);
  const [settled, setSettled] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(typed), checkDelayMs);
    return () => clearTimeout(timer);
  }, [typed]);
  const { data } = useQuery({
    queryKey: ['check', name, version, settled],
    queryFn: ({ signal }) => api(signal).checkEdits(name, JSON.parse(settled) as SourceEdit[]),
    enabled: settled !== '[]' && settled === typed,
    placeholderData: keepPreviousData,
  });
  return edits.length > 0 && settled !== '[]' ? data?.problems : undefined;
}

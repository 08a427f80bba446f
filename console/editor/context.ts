import { createContext, use } from 'react';
import type { EditResult, SourceEdit, Workflow, WorkflowSource } from '../../shared/client/index.ts';
import { api, queryClient } from '../connection.ts';
import { invalidate, queries } from '../queries.ts';
import type { Schema } from './form/schema.ts';

/** What every part of a workflow's editor needs. */
export interface Editor {
  workflow: Workflow;
  source: WorkflowSource;
  schema: Schema;
  /** The server, the workflow and the key all allow it. */
  canEdit: boolean;
  /** Says what an edit has done, at the address that comes next. Default: the present one. */
  announce: (lines: string[], address?: string) => void;
}

export const EditorContext = createContext<Editor | undefined>(undefined);

export function useEditor(): Editor {
  const editor = use(EditorContext);
  if (!editor) throw new Error('This is outside the editor.');
  return editor;
}

/** The workflow is reloaded after a failure too, which is how a conflict is found. */
export async function sendEdits(workflow: string, edits: SourceEdit[], force: boolean): Promise<EditResult> {
  try {
    return await api().edit(workflow, edits, { force });
  } finally {
    invalidate(queries.stats(workflow));
    await queryClient.invalidateQueries({ queryKey: queries.workflow(workflow).queryKey });
  }
}

import { ConflictError } from '../core/errors.ts';
import type { Editor } from '../runs/service.ts';
import type { Call } from './route.ts';

export const deployedIsReadOnly =
  'A deployed workflow is read-only. Edit its files, directly or with "stepwright serve", and deploy again.';

export function editorOf({ service: { editor } }: Call): Editor {
  if (!editor) throw new ConflictError(deployedIsReadOnly);
  return editor;
}

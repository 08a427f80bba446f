import type { KeyboardEvent, ReactNode } from 'react';
import { ApiError, type JsonObject, type SourceProblem } from '../../shared/client/index.ts';
import { submitWith } from '../hooks.ts';
import { ErrorNotice, Values } from '../parts.tsx';
import { useEditor } from './context.ts';
import { FormContext } from './form/control.ts';
import { ProblemLines } from './problems.tsx';
import type { Editing } from './use-editing.ts';

interface Props {
  editing: Editing;
  action?: string;
  /** The problems that belong to no one field. */
  problems?: SourceProblem[];
  /** Is shown by the button while there is nothing to save. */
  nextStep?: ReactNode;
  children: ReactNode;
}

/** A form with its Save button, which stays in view. */
export function EditForm({ editing, action = 'Save', problems = [], nextStep, children }: Props): ReactNode {
  const { canEdit } = useEditor();
  const { isChanged, theirs, saving, discard } = editing;
  const save = (): unknown => isChanged && saving.mutate(false);
  const saveOnShortcut = (event: KeyboardEvent): void => {
    if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    // Saving over someone's change takes a press of the button that says so.
    if (!theirs) save();
  };
  return (
    <form className="edit-form" onSubmit={submitWith(save)} onKeyDown={saveOnShortcut}>
      <FormContext value={editing}>
        <fieldset disabled={!canEdit}>{children}</fieldset>
      </FormContext>
      {(canEdit || problems.length > 0) && (
        <div className="save-bar">
          <div className="stack messages" tabIndex={-1}>
            <ProblemLines problems={problems} />
            {!isChanged && nextStep}
            {theirs && (
              <div className="notice warn" role="alert">
                <p>
                  This has changed on disk since you began. Saving changes only what you have edited. The file now has:
                </p>
                <Values values={theirs as JsonObject} />
              </div>
            )}
            {!(theirs && saving.error instanceof ApiError && saving.error.status === 409) && (
              <EditError error={saving.error} action={action} onForce={() => saving.mutate(true)} />
            )}
          </div>
          {canEdit && (
            <div className="row">
              <button className="primary" disabled={!isChanged || saving.isPending}>
                {theirs ? 'Save mine over it' : action}
              </button>
              {isChanged && (
                <button type="button" onClick={discard}>
                  Discard
                </button>
              )}
              <span className="hint" role="status">
                {isChanged ? 'Not saved yet.' : saving.isSuccess && 'Saved.'}
              </span>
            </div>
          )}
        </div>
      )}
    </form>
  );
}

/** Edits that would stop the workflow from running are made only if the person insists. */
export function EditError({
  error,
  action,
  onForce,
}: {
  error: unknown;
  action: string;
  onForce: () => void;
}): ReactNode {
  if (!(error instanceof ApiError && error.status === 422)) return <ErrorNotice error={error} />;
  return (
    <div className="notice bad" role="alert">
      <p>Nothing was changed, because the workflow could then not run until you mend this:</p>
      <p>{error.message}</p>
      <button type="button" onClick={onForce}>
        {action} anyway
      </button>
    </div>
  );
}

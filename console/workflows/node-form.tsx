import type { ReactNode } from 'react';
import type { NodeDetails, NodeSettings, Workflow, WorkflowNode } from '../../shared/client/index.ts';
import { api } from '../connection.ts';
import { submitWith, useDraft, useSingleMutation } from '../hooks.ts';
import { ErrorNotice, Field, Options, Values } from '../parts.tsx';
import { invalidate, queries } from '../queries.ts';
import { PropsEditor, propsOf, rowsOf, type PropRow } from './props-editor.tsx';

/** A draft holds only the edited fields, so a save leaves the others as they are in the file. */
interface Draft {
  revision: string;
  changes: Partial<Omit<NodeSettings, 'props'>>;
  props?: PropRow[];
}

const failurePolicies = {
  fallback: 'Fall back to the model',
  person: 'Hand the page to a person',
  error: 'Take the error edge',
  cancel: 'Cancel the run',
};

export function NodeForm({
  workflow,
  node,
  details,
}: {
  workflow: Workflow;
  node: WorkflowNode;
  details: NodeDetails;
}): ReactNode {
  const [draft, setDraft] = useDraft<Draft>(`node ${workflow.name} ${node.key}`);
  const { revision = details.revision, changes = {}, props } = draft ?? {};
  const shown = { ...details, ...changes };
  const edit = (more: Draft['changes'], rows = props): void =>
    setDraft({ revision, changes: { ...changes, ...more }, props: rows });
  const bind = (field: 'script' | 'instructions' | 'description'): object => ({
    value: shown[field] ?? '',
    onChange: ({ target }: { target: { value: string } }) => edit({ [field]: target.value || null }),
  });
  const isEditable = workflow.editable && !details.readOnly;
  const isInConflict = revision !== details.revision;

  // A new script or new instructions change the default of `onScriptFailure`, so the value on show is sent with them.
  const policy =
    node.type === 'browser' && ('script' in changes || 'instructions' in changes)
      ? { onScriptFailure: shown.script === null ? null : policyOf(shown) }
      : {};
  const saving = useSingleMutation({
    mutationFn: () =>
      api().changeNode(workflow.name, node.key, {
        ...changes,
        ...policy,
        ...(props && { props: propsOf(props) }),
        revision: details.revision,
      }),
    onSuccess: () => setDraft(undefined),
    // A failed save also reloads the node, which is how a conflict is found.
    onSettled: () => invalidate(queries.workflow(workflow.name)),
  });

  const scripts = [...new Set([...details.scripts, details.script ?? ''])].filter(Boolean);
  const choices = Object.entries(failurePolicies).filter(([value]) =>
    value === 'fallback'
      ? shown.instructions
      : value === 'cancel' || value === 'person' || node.edges.some(({ kind }) => kind === 'error'),
  );
  return (
    <form onSubmit={submitWith(saving.mutate)}>
      <fieldset disabled={!isEditable}>
        {node.type === 'browser' && (
          <>
            <div className="pair">
              <Field
                label="Script"
                hint={
                  <>
                    From <code>shared/{node.key}/</code>
                  </>
                }
              >
                <select {...bind('script')}>
                  <option value="">None: use the model</option>
                  <Options values={scripts} />
                </select>
              </Field>
              {shown.script !== null && (
                <Field label="If the script fails">
                  <select
                    value={policyOf(shown)}
                    onChange={({ target }) => edit({ onScriptFailure: target.value as keyof typeof failurePolicies })}
                  >
                    {choices.map(([value, label]) => (
                      <option key={value} value={value}>
                        {label}
                      </option>
                    ))}
                  </select>
                </Field>
              )}
            </div>
            <Field
              label="Instructions"
              hint={
                <>
                  For the model. <code>{'{{.name}}'}</code> is a variable, and <code>##KEY##</code> a credential.
                </>
              }
            >
              <textarea rows={7} {...bind('instructions')} />
            </Field>
          </>
        )}
        {node.type === 'script' && (
          <>
            <Field
              label="Script path"
              hint={
                <>
                  From <code>src/scripts/</code>
                </>
              }
            >
              <input
                list="flow-scripts"
                required
                value={shown.script ?? ''}
                onChange={({ target }) => edit({ script: target.value })}
              />
            </Field>
            <datalist id="flow-scripts">
              <Options values={scripts} />
            </datalist>
            <PropsEditor rows={props ?? rowsOf(details.props ?? {})} onChange={(rows) => edit({}, rows)} />
          </>
        )}
        <Field label="Description">
          <textarea rows={2} {...bind('description')} />
        </Field>
      </fieldset>

      {isInConflict ? (
        <div className="notice warn" role="alert">
          <p>
            This node has changed on disk since you began. Your typing is still here. For the fields that you have
            edited, the file now has:
          </p>
          <Values
            values={Object.fromEntries(
              Object.keys({ ...changes, ...(props && { props }) }).map((field) => [
                field,
                details[field as keyof NodeSettings],
              ]),
            )}
          />
        </div>
      ) : (
        <ErrorNotice error={draft && saving.error} />
      )}
      {isEditable && (
        <div className="row">
          <button className="primary" disabled={!draft || saving.isPending}>
            {isInConflict ? 'Save mine over it' : 'Save'}
          </button>
          {draft && (
            <button
              type="button"
              onClick={() => {
                setDraft(undefined);
                if (!saving.isPending) saving.reset();
              }}
            >
              Discard
            </button>
          )}
          <span className="hint" role="status">
            {saving.isSuccess && !draft && 'Saved.'}
          </span>
        </div>
      )}
    </form>
  );
}

function policyOf({ onScriptFailure, instructions }: NodeSettings): keyof typeof failurePolicies {
  return onScriptFailure === null || (onScriptFailure === 'fallback' && !instructions) ? 'cancel' : onScriptFailure;
}

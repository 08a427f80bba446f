import type { ReactNode } from 'react';
import type { NodeDetails, NodeSettings, Workflow, WorkflowNode } from '../../shared/client/index.ts';
import { api } from '../connection.ts';
import { submitWith, useDraft, useSingleMutation } from '../hooks.ts';
import { Field, Problem, Values } from '../parts.tsx';
import { invalidate, queries } from '../queries.ts';
import { PropsEditor, propsOf, rowsOf, type PropRow } from './props-editor.tsx';

/** Only what has been typed, so that a save leaves every other field as the file has it. */
interface Draft {
  revision: string;
  changes: Partial<Omit<NodeSettings, 'props'>>;
  props?: PropRow[];
}

const ifItFails = { fallback: 'Fall back to the model', error: 'Take the error edge', cancel: 'Cancel the run' };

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
  const choices = Object.entries(ifItFails).filter(([value]) =>
    value === 'fallback' ? shown.instructions : value === 'cancel' || node.edges.some(({ kind }) => kind === 'error'),
  );
  return (
    <form onSubmit={submitWith(saving.mutate)}>
      <fieldset disabled={!workflow.editable}>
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
                {(control) => (
                  <select
                    {...control}
                    value={shown.script ?? ''}
                    onChange={({ target }) => edit({ script: target.value || null })}
                  >
                    <option value="">None: the model does it</option>
                    {scripts.map((file) => (
                      <option key={file}>{file}</option>
                    ))}
                  </select>
                )}
              </Field>
              {shown.script !== null && (
                <Field label="If the script fails">
                  {(control) => (
                    <select
                      {...control}
                      value={policyOf(shown)}
                      onChange={({ target }) => edit({ onScriptFailure: target.value as keyof typeof ifItFails })}
                    >
                      {choices.map(([value, label]) => (
                        <option key={value} value={value}>
                          {label}
                        </option>
                      ))}
                    </select>
                  )}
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
              {(control) => (
                <textarea
                  {...control}
                  rows={7}
                  value={shown.instructions ?? ''}
                  onChange={({ target }) => edit({ instructions: target.value || null })}
                />
              )}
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
              {(control) => (
                <input
                  {...control}
                  list="flow-scripts"
                  required
                  value={shown.script ?? ''}
                  onChange={({ target }) => edit({ script: target.value })}
                />
              )}
            </Field>
            <datalist id="flow-scripts">
              {scripts.map((file) => (
                <option key={file} value={file} />
              ))}
            </datalist>
            <PropsEditor rows={props ?? rowsOf(details.props ?? {})} onChange={(rows) => edit({}, rows)} />
          </>
        )}
        <Field label="Description">
          {(control) => (
            <textarea
              {...control}
              rows={2}
              value={shown.description ?? ''}
              onChange={({ target }) => edit({ description: target.value || null })}
            />
          )}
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
        <Problem error={draft && saving.error} />
      )}
      {workflow.editable && (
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

function policyOf({ onScriptFailure, instructions }: NodeSettings): keyof typeof ifItFails {
  return onScriptFailure === null || (onScriptFailure === 'fallback' && !instructions) ? 'cancel' : onScriptFailure;
}

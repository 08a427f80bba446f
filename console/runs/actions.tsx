// These controls answer, cancel and resume a run.
import { useState, type ReactNode } from 'react';
import type { Question, Run, Workflow } from '../../shared/client/index.ts';
import { ConfirmButton } from '../confirm-button.tsx';
import { api } from '../connection.ts';
import { submitWith, useDraft, useSingleMutation } from '../hooks.ts';
import { Deadline } from '../live/deadline.tsx';
import { QuestionPicture } from '../live/question-picture.tsx';
import { ErrorNotice, Field } from '../parts.tsx';
import { invalidate, queries } from '../queries.ts';
import { SchemaField, valueOf } from '../schema-field.tsx';

export function QuestionForm({ runId, question }: { runId: string; question: Question }): ReactNode {
  const { id, text, schema, secret, hasPicture } = question;
  const [typed = '', setTyped] = useDraft<string>(`answer ${id}`);
  const { mutate, isPending, error } = useSingleMutation({
    mutationFn: () => api().answer(runId, valueOf(schema ?? {}, typed), id),
    onSuccess: () => {
      setTyped(undefined);
      invalidate(queries.run(runId));
    },
  });
  return (
    <form className="notice warn question" aria-label="A question" onSubmit={submitWith(mutate)}>
      {hasPicture && <QuestionPicture runId={runId} questionId={id} />}
      <SchemaField label={text} schema={schema ?? {}} text={typed} onChange={setTyped} isRequired isSecret={secret} />
      <ErrorNotice error={error} />
      <div className="row">
        <button className="primary" disabled={isPending}>
          Answer
        </button>
        <Deadline question={question} />
      </div>
    </form>
  );
}

export function RunActions({ run, workflow }: { run: Run; workflow: Workflow | undefined }): ReactNode {
  const [chosen, setChosen] = useState<string>();
  const [latest, setLatest] = useState(false);
  if (run.ok === null) {
    return (
      <ConfirmButton
        key="cancel"
        runId={run.id}
        label="Cancel"
        title="Cancel this run?"
        confirm="Cancel the run"
        action={() => api().cancel(run.id)}
      >
        <p>The running script is stopped at once. Anything that it has already submitted is not undone.</p>
      </ConfirmButton>
    );
  }
  if (run.status === 'completed' || run.retries) return null;

  const nodes = workflow?.graph.nodes ?? [];
  // A batch's last step is often an item's, and the run can resume only at the batch node.
  const isBatch = (key: string): boolean => nodes.some((node) => node.key === key && node.type === 'batch');
  const batch = run.items?.pending ? run.steps.findLast(({ node }) => isBatch(node))?.node : undefined;
  const stoppedAt = run.error?.node ?? batch ?? run.steps.at(-1)?.node;
  const from = chosen ?? stoppedAt ?? nodes[0]?.key ?? '';
  return (
    <ConfirmButton
      key="resume"
      runId={run.id}
      label="Resume…"
      title="Resume from a node"
      confirm="Resume"
      action={() => api().resume(run.id, { from, latest })}
    >
      <p>
        The run continues with its data, cookies and saved page.{' '}
        {isBatch(from)
          ? 'The batch goes on with the items that are left, and sends none twice.'
          : 'The node repeats any actions that it had taken.'}
      </p>
      <Field label="From">
        <select value={from} onChange={({ target }) => setChosen(target.value)}>
          {!nodes.some(({ key }) => key === from) && <option value={from}>{from}</option>}
          {nodes.map(({ key, name }) => (
            <option key={key} value={key}>
              {name}
            </option>
          ))}
        </select>
      </Field>
      {workflow && workflow.version !== run.version && (
        <label className="row">
          <input type="checkbox" checked={latest} onChange={({ target }) => setLatest(target.checked)} />
          Use the workflow as it is now
        </label>
      )}
    </ConfirmButton>
  );
}

// These controls answer, cancel and resume a run.
import { useRef, useState, type ReactNode } from 'react';
import type { Question, Run, Workflow } from '../../shared/client/index.ts';
import { api, isUnauthorized } from '../connection.ts';
import { time } from '../format.ts';
import { submitWith, useDraft, useSingleMutation } from '../hooks.ts';
import { ErrorNotice, Field } from '../parts.tsx';
import { invalidate, queries } from '../queries.ts';
import { SchemaField, valueOf } from '../schema-field.tsx';

export function QuestionForm({ runId, question }: { runId: string; question: Question }): ReactNode {
  const { id, text, schema, secret, expiresAt } = question;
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
      <SchemaField label={text} schema={schema ?? {}} text={typed} onChange={setTyped} isRequired isSecret={secret} />
      <ErrorNotice error={error} />
      <div className="row">
        <button className="primary" disabled={isPending}>
          Answer
        </button>
        <span className="hint">The run waits until {time(expiresAt)}.</span>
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
        label="Cancel"
        title="Cancel this run?"
        confirm="Cancel the run"
        action={() => api().cancel(run.id)}
      >
        <p>The running script is stopped at once. Anything that it has already submitted is not undone.</p>
      </ConfirmButton>
    );
  }
  if (run.status === 'completed') return null;

  const stoppedAt = run.error?.node ?? run.steps.at(-1)?.node;
  const nodes = workflow?.graph.nodes ?? [];
  const from = chosen ?? stoppedAt ?? nodes[0]?.key ?? '';
  return (
    <ConfirmButton
      key="resume"
      label="Resume…"
      title="Resume from a node"
      confirm="Resume"
      action={() => api().resume(run.id, { from, latest })}
    >
      <p>The run continues with its data, cookies and saved page. The node repeats any actions that it had taken.</p>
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

function ConfirmButton({
  label,
  title,
  confirm,
  action,
  children,
}: {
  label: string;
  title: string;
  confirm: string;
  action: () => Promise<Run>;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const close = (): void => dialog.current?.close();
  const { mutate, isPending, error } = useSingleMutation({
    mutationFn: action,
    onSuccess: ({ id }) => {
      close();
      invalidate(queries.run(id));
    },
    // The dialog would cover the sign-in form.
    onError: (thrown) => isUnauthorized(thrown) && close(),
  });
  return (
    <>
      <button onClick={() => dialog.current?.showModal()}>{label}</button>
      <dialog ref={dialog} className="narrow" aria-label={title}>
        <div className="stack">
          <h2>{title}</h2>
          {children}
          <ErrorNotice error={error} />
          <div className="row">
            <button onClick={close}>Back</button>
            <button className="primary" disabled={isPending} onClick={() => mutate()}>
              {confirm}
            </button>
          </div>
        </div>
      </dialog>
    </>
  );
}

// Steering a run: answering it, cancelling it and resuming it.
import { useRef, useState, type ReactNode, type SubmitEvent } from 'react';
import { ApiError, type Client, type Question, type Run, type Workflow } from '../../shared/client/index.ts';
import { time } from '../format.ts';
import { useAction, useDraft } from '../hooks.ts';
import { Field, Problem } from '../parts.tsx';
import { SchemaField, valueOf } from '../schema-field.tsx';

export function QuestionForm({
  runId,
  question: { id, text, schema, secret, expiresAt },
  onAnswered,
}: {
  runId: string;
  question: Question;
  onAnswered: () => void;
}): ReactNode {
  const [typed = '', setTyped] = useDraft<string>(`answer ${id}`);
  const { run, isBusy, error } = useAction();
  function answer(event: SubmitEvent): void {
    event.preventDefault();
    run((client) =>
      client.answer(runId, valueOf(schema ?? {}, typed), id).then(() => {
        setTyped(undefined);
        onAnswered();
      }),
    );
  }
  return (
    <form className="notice warn question" aria-label="A question" onSubmit={answer}>
      <SchemaField label={text} schema={schema ?? {}} text={typed} onChange={setTyped} isRequired isSecret={secret} />
      <Problem error={error} />
      <div className="row">
        <button className="primary" disabled={isBusy}>
          Answer
        </button>
        <span className="hint">The run waits until {time(expiresAt)}.</span>
      </div>
    </form>
  );
}

export function RunActions({
  run,
  workflow,
  onDone,
}: {
  run: Run;
  workflow: Workflow | undefined;
  onDone: () => void;
}): ReactNode {
  const [chosen, setChosen] = useState<string>();
  const [latest, setLatest] = useState(false);
  if (run.ok === null) {
    return (
      <Confirmed
        key="cancel"
        label="Cancel"
        title="Cancel this run?"
        confirm="Cancel the run"
        act={(client) => client.cancel(run.id).then(onDone)}
      >
        <p>Its script is stopped at once. What it has submitted stays submitted.</p>
      </Confirmed>
    );
  }
  if (run.status === 'completed') return null;

  const stoppedAt = run.error?.node ?? run.steps.at(-1)?.node;
  const nodes = workflow?.graph.nodes ?? [];
  const from = chosen ?? stoppedAt ?? nodes[0]?.key ?? '';
  return (
    <Confirmed
      key="resume"
      label="Resume…"
      title="Resume from a node"
      confirm="Resume"
      act={(client) => client.resume(run.id, { from, latest }).then(onDone)}
    >
      <p>The run goes on with its data, cookies and saved page. The node does again whatever it had done.</p>
      <Field label="From">
        {(control) => (
          <select {...control} value={from} onChange={({ target }) => setChosen(target.value)}>
            {!nodes.some(({ key }) => key === from) && <option value={from}>{from}</option>}
            {nodes.map(({ key, name }) => (
              <option key={key} value={key}>
                {name}
              </option>
            ))}
          </select>
        )}
      </Field>
      {workflow && workflow.version !== run.version && (
        <label className="row">
          <input type="checkbox" checked={latest} onChange={({ target }) => setLatest(target.checked)} />
          Use the workflow as it is now
        </label>
      )}
    </Confirmed>
  );
}

function Confirmed({
  label,
  title,
  confirm,
  act,
  children,
}: {
  label: string;
  title: string;
  confirm: string;
  act: (client: Client) => Promise<unknown>;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const { run, isBusy, error } = useAction();
  const close = (): void => dialog.current?.close();
  // A refused key is asked for behind the dialog.
  const perform = (client: Client): Promise<unknown> =>
    act(client).then(close, (thrown: unknown) => {
      if (thrown instanceof ApiError && thrown.status === 401) close();
      throw thrown;
    });
  return (
    <>
      <button onClick={() => dialog.current?.showModal()}>{label}</button>
      <dialog ref={dialog} className="narrow" aria-label={title}>
        <div className="stack">
          <h2>{title}</h2>
          {children}
          <Problem error={error} />
          <div className="row">
            <button onClick={close}>Back</button>
            <button className="primary" disabled={isBusy} onClick={() => run(perform)}>
              {confirm}
            </button>
          </div>
        </div>
      </dialog>
    </>
  );
}

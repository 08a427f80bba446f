// These controls answer, cancel, resume and delete a run.
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Question, Run, Workflow } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { ConfirmButton } from '../confirm-button.tsx';
import { api } from '../connection.ts';
import { submitWith, useDraft, useSingleMutation } from '../hooks.ts';
import { valueOf } from '../inputs/values.ts';
import { hasOpenItems } from '../items/counts.tsx';
import { Deadline } from '../live/deadline.tsx';
import { QuestionPicture } from '../live/question-picture.tsx';
import { ErrorNotice } from '../parts.tsx';
import { invalidate, queries } from '../queries.ts';
import { SchemaField } from '../schema-field.tsx';
import { ContinueButton, ResumeButton } from './resume.tsx';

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

/** A question, for someone who may not answer it. */
export function WaitingNotice({ runId, question }: { runId: string; question: Question }): ReactNode {
  return (
    <section className="notice warn question" aria-label="A question">
      {question.hasPicture && <QuestionPicture runId={runId} questionId={question.id} />}
      <strong>{question.takeover?.error?.message.split('\n')[0] ?? question.text}</strong>
      <div className="row">
        The run is waiting for an operator.
        <Deadline question={question} />
      </div>
    </section>
  );
}

export function DeleteButton({ run: { id, ok, items } }: { run: Run }): ReactNode {
  const navigate = useNavigate();
  if (ok === null) return null;
  const remove = async (): Promise<void> => {
    await api().delete(id);
    await navigate(addresses.runs(), { replace: true });
  };
  return (
    <ConfirmButton label="Delete…" title="Delete this run?" confirm="Delete the run" action={remove}>
      <p>
        Its steps, pictures and files are deleted for good. What it has sent stays on the site, and its once keys are
        kept.
      </p>
      {hasOpenItems(items) && (
        <p className="caution">Some of its items need attention, and can no longer be retried from here.</p>
      )}
    </ConfirmButton>
  );
}

export function RunActions({ run, workflow }: { run: Run; workflow: Workflow | undefined }): ReactNode {
  if (run.ok !== null)
    return run.status === 'completed' || run.retries || run.isRehearsal ? null : (
      <ResumeButton {...{ run, workflow }} />
    );
  return (
    <>
      {run.isAbandoned && <ContinueButton run={run} />}
      <ConfirmButton
        runId={run.id}
        label="Cancel"
        title="Cancel this run?"
        confirm="Cancel the run"
        action={() => api().cancel(run.id)}
      >
        <p>The running script is stopped at once. Anything that it has already submitted is not undone.</p>
      </ConfirmButton>
    </>
  );
}

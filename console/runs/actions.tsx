// These controls answer, cancel and resume a run.
import type { ReactNode } from 'react';
import type { Question, Run, Workflow } from '../../shared/client/index.ts';
import { ConfirmButton } from '../confirm-button.tsx';
import { api } from '../connection.ts';
import { submitWith, useDraft, useSingleMutation } from '../hooks.ts';
import { Deadline } from '../live/deadline.tsx';
import { QuestionPicture } from '../live/question-picture.tsx';
import { ErrorNotice } from '../parts.tsx';
import { invalidate, queries } from '../queries.ts';
import { SchemaField, valueOf } from '../schema-field.tsx';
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

import { useRef, useState, type ReactNode } from 'react';
import type { Json, Question, Takeover, Workflow } from '../../shared/client/index.ts';
import { ConfirmButton } from '../confirm-button.tsx';
import { api } from '../connection.ts';
import { submitWith, useDraft, useSingleMutation } from '../hooks.ts';
import { valueOf } from '../inputs/values.ts';
import { ErrorNotice } from '../parts.tsx';
import { invalidate, queries } from '../queries.ts';
import { SchemaField } from '../schema-field.tsx';
import { EditAndRetry } from './edit-and-retry.tsx';
import { holder } from './holder.ts';
import { TextList } from './text-list.tsx';
import type { Hold } from './use-hold.ts';
import type { WatchedScreen } from './use-screen.ts';

type Choice = Takeover['choices'][number] & { usesEdits?: true };

/** The requests that an input causes can take this long to show on the screen. */
const sentLagMs = 2000;

/** The ways to end a takeover: one of its choices, the answer to an ask, or giving up. */
export function Endings({
  runId,
  workflow,
  question: { id, node, schema, secret },
  takeover: { why, choices, mayHaveSent, sent: sentByScript },
  watched: { screen, isHeldByAnother },
  hold,
}: {
  runId: string;
  workflow: Workflow | undefined;
  question: Question;
  takeover: Takeover;
  watched: WatchedScreen;
  hold: Hold;
}): ReactNode {
  const [typed = '', setTyped] = useDraft<string>(`answer ${id}`);
  const [doubted, setDoubted] = useState<Choice>();
  const warning = useRef<HTMLDialogElement>(null);
  const { mutate, isPending, isSuccess, error } = useSingleMutation({
    async mutationFn({ answer, usesEdits }: { answer: Json; usesEdits?: true }) {
      await hold.flush();
      return usesEdits ? api().retryStep(runId, id, holder.id) : api().answer(runId, answer, id, holder.id);
    },
    onMutate: () => warning.current?.close(),
    onSuccess: () => {
      setTyped(undefined);
      invalidate(queries.run(runId));
    },
  });
  const sentByPerson = screen?.sent ?? [];
  const doubt = doubtAbout(doubted, sentByPerson.length + sentByScript.length > 0);

  const choose = (choice: Choice): void => {
    const isUnsure = !screen || performance.now() - hold.actedAt() < sentLagMs;
    const mayRepeat = (mayHaveSent || sentByPerson.length > 0 || isUnsure) && leadsToMoreWork(choice, workflow);
    const mayBeUndone = choice.answer === 'done' && sentByPerson.length === 0;
    if (!mayRepeat && !mayBeUndone) return mutate(choice);
    setDoubted(choice);
    warning.current?.showModal();
  };
  const needsAnswer = schema !== null || secret;

  return (
    <fieldset className="endings" disabled={isHeldByAnother || isPending || isSuccess}>
      <h3>When you have finished</h3>
      {why !== 'ask' ? (
        choices.map((choice) => (
          <button key={choice.answer} onClick={() => choose(choice)}>
            {choice.label}
          </button>
        ))
      ) : (
        <form onSubmit={submitWith(() => mutate({ answer: needsAnswer ? valueOf(schema ?? {}, typed) : 'done' }))}>
          {needsAnswer && (
            <SchemaField
              label="Your answer"
              schema={schema ?? {}}
              text={typed}
              onChange={setTyped}
              isRequired
              isSecret={secret}
            />
          )}
          <button className={hold.isMine ? 'primary' : undefined}>{needsAnswer ? 'Answer' : 'Done, continue'}</button>
        </form>
      )}
      {why !== 'ask' && (
        <EditAndRetry {...{ runId, node }} onRetry={(label) => choose({ answer: 'again', label, usesEdits: true })} />
      )}
      <ErrorNotice error={error} />
      <ConfirmButton
        runId={runId}
        label="Give up…"
        title="Give up on this step?"
        confirm="Give up"
        action={() => hold.flush().then(() => api().giveUp(runId, id, holder.id))}
      >
        <p>
          The step fails, and nothing that was sent is undone. If it belongs to an item or has a <code>once</code> key,
          that may be left unknown, for someone to look up on the site.
        </p>
      </ConfirmButton>
      <dialog ref={warning} className="narrow" aria-label={doubt.title}>
        <div className="stack">
          <h2>{doubt.title}</h2>
          <p className="notice warn">{doubt.text}</p>
          <TextList title="Sent by the script" lines={sentByScript} />
          <TextList title="Sent by a person" lines={sentByPerson} />
          <div className="row">
            <button className="primary" onClick={() => warning.current?.close()}>
              Back
            </button>
            <button onClick={() => doubted && mutate(doubted)}>{doubt.confirm}</button>
          </div>
        </div>
      </dialog>
    </fieldset>
  );
}

/** Nothing tells which steps submit, so any step but an output counts. */
function leadsToMoreWork({ answer }: Choice, workflow: Workflow | undefined): boolean {
  const target = workflow?.graph.nodes.find(({ key }) => answer === `to:${key}`);
  return answer !== 'done' && target?.type !== 'output';
}

function doubtAbout(choice: Choice | undefined, hasSent: boolean): { title: string; text: string; confirm: string } {
  if (choice?.answer === 'done')
    return {
      title: 'Is it really done?',
      text: 'No submit by a person has been seen on this page. What you mark as done is not tried again.',
      confirm: 'It is done',
    };
  const title = 'This could send something twice';
  const sent = hasSent ? 'The site has already been sent something.' : 'Something may already have reached the site.';
  return choice?.answer === 'again'
    ? {
        title,
        text: `${sent} The step will run from its beginning, with all of its submits.`,
        confirm: 'Run it anyway',
      }
    : { title, text: `${sent} If the next step submits the same, the site gets it twice.`, confirm: 'Go on anyway' };
}

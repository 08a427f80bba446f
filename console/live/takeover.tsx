import { useRef, type ReactNode } from 'react';
import type { Question, Takeover, Workflow } from '../../shared/client/index.ts';
import { CredentialButtons } from './credential-buttons.tsx';
import { Deadline } from './deadline.tsx';
import { Endings } from './endings.tsx';
import { ItemInHand } from './item-in-hand.tsx';
import { nodeName } from './names.ts';
import { QuestionPicture } from './question-picture.tsx';
import { SharedPage } from './shared-page.tsx';
import { TextList } from './text-list.tsx';
import { useHold } from './use-hold.ts';
import { useScreen } from './use-screen.ts';

/** A question whose page is open to a person. The children go beside its heading. */
export function TakeoverPanel({
  runId,
  workflow,
  question,
  takeover,
  children,
}: {
  runId: string;
  workflow: Workflow | undefined;
  question: Question;
  takeover: Takeover;
  children: ReactNode;
}): ReactNode {
  const { flow, error, calls, sent, mayHaveSent, credentials } = takeover;
  const hold = useHold(runId, question.id);
  const watched = useScreen(runId, flow, hold.isMine);
  const keyboard = useRef<HTMLTextAreaElement>(null);
  const [cause, ...details] = error?.message.split('\n') ?? [question.text];
  const place = error?.file && ` at ${error.file}${error.line === null ? '' : `:${error.line}`}`;

  return (
    <section className="card takeover" aria-label="The run needs a person">
      <header>
        <div>
          <h2>{cause}</h2>
          <p className="hint">
            {error && `The script of "${nodeName(workflow, question.node)}" failed${place ?? ''}. `}
            <Deadline question={question} />
          </p>
        </div>
        {children}
      </header>
      <SharedPage watched={watched} hold={hold} keyboard={keyboard} />
      <div className="stack">
        {question.hasPicture && <QuestionPicture runId={runId} questionId={question.id} />}
        {mayHaveSent && (
          <p className="notice warn">
            {sent.length > 0
              ? 'The script had sent something before it failed. Check the page before you submit.'
              : 'The script had acted on the page before it failed, but no submit was seen.'}
          </p>
        )}
        <TextList title="Sent by the script" lines={sent} />
        <Endings {...{ runId, workflow, question, takeover, watched, hold }} />
        <ItemInHand runId={runId} workflow={workflow} flow={flow} questionId={question.id} />
        <CredentialButtons
          keys={credentials}
          isEnabled={hold.isMine}
          onType={(key) => {
            hold.send({ type: 'credential', key });
            keyboard.current?.focus({ preventScroll: true });
          }}
        />
        <TextList title="Sent by a person" lines={watched.screen?.sent ?? []} />
        <TextList title="What the script had done" lines={calls} />
        {details.length > 0 && (
          <details>
            <summary>The whole error</summary>
            <pre tabIndex={0}>{error?.message}</pre>
          </details>
        )}
      </div>
    </section>
  );
}

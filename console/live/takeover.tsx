import { useRef, useState, type ReactNode } from 'react';
import type { Question, RecordingDraft, Takeover, Workflow } from '../../shared/client/index.ts';
import { IfAllowed } from '../access/guards.tsx';
import { Recorder } from '../record/recorder.tsx';
import { Advice } from '../record/save-dialog.tsx';
import { CredentialButtons } from './credential-buttons.tsx';
import { Deadline } from './deadline.tsx';
import { Endings } from './endings.tsx';
import { ItemInHand } from './item-in-hand.tsx';
import { nodeName } from './names.ts';
import { QuestionPicture } from './question-picture.tsx';
import { SharedPage } from './shared-page.tsx';
import { TextList } from './text-list.tsx';
import { useHold, type Hold } from './use-hold.ts';
import { useScreen } from './use-screen.ts';

interface PanelProps {
  runId: string;
  workflow: Workflow | undefined;
  question: Question;
  takeover: Takeover;
  children: ReactNode;
}

/** A question whose page is open to a person. The children go beside its heading. */
export function TakeoverPanel(props: PanelProps): ReactNode {
  const { runId, workflow, question, takeover, children } = props;
  const hold = useHold(runId, question.id);
  const [isRecording, setIsRecording] = useState(false);
  const [saved, setSaved] = useState<RecordingDraft>();
  const record = (): void => {
    hold.take();
    setIsRecording(true);
  };
  if (isRecording && !saved)
    return (
      <Recorder {...{ runId, question, hold }} onSaved={setSaved}>
        <button onClick={() => setIsRecording(false)}>Back to the run</button>
      </Recorder>
    );
  return (
    <>
      {saved && (
        <div className="stack saved-node">
          <p className="notice good" role="status">
            The node “{saved.nodes[0]?.key}” is saved, and new runs have it. This run does not, so let it go on from
            here.
          </p>
          <Advice draft={saved} />
        </div>
      )}
      <OpenPage {...props} hold={hold}>
        {children}
        <IfAllowed permission="edit">
          {workflow?.editable && takeover.why !== 'ask' && !saved && (
            <button onClick={record}>Record a new node</button>
          )}
        </IfAllowed>
      </OpenPage>
    </>
  );
}

function OpenPage({ runId, workflow, question, takeover, hold, children }: PanelProps & { hold: Hold }): ReactNode {
  const { flow, error, calls, sent, mayHaveSent, credentials } = takeover;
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

import { useRef, useState, type ReactNode } from 'react';
import type { Question, RecordingDraft } from '../../shared/client/index.ts';
import { useSingleMutation } from '../hooks.ts';
import { CredentialButtons } from '../live/credential-buttons.tsx';
import { PageFrame } from '../live/page-frame.tsx';
import { pagePoint, Surface } from '../live/surface.tsx';
import type { Hold, SendInput } from '../live/use-hold.ts';
import { useScreen } from '../live/use-screen.ts';
import { ErrorNotice, QueryResult } from '../parts.tsx';
import { FirstRow, Guide } from './guide.tsx';
import { NodeList } from './node-list.tsx';
import { SaveDialog } from './save-dialog.tsx';
import { useRecording } from './use-recording.ts';

const pointers = {
  wait: { label: 'Wait for…', prompt: 'Click the text that a run must wait for.' },
  read: { label: 'Read a value…', prompt: 'Click the value that a run must read.' },
} as const;
type Purpose = keyof typeof pointers;

/** A page in a person's hands, beside the steps that their work becomes. The children go beside the button that saves. */
export function Recorder({
  runId,
  question: { id, takeover },
  hold,
  onSaved,
  children,
}: {
  runId: string;
  question: Question;
  hold: Hold;
  onSaved: (draft: RecordingDraft) => void;
  children?: ReactNode;
}): ReactNode {
  const watched = useScreen(runId, takeover?.flow ?? 'root', hold.isMine);
  const [isSaving, setIsSaving] = useState(false);
  const [purpose, setPurpose] = useState<Purpose>();
  const recording = useRecording(runId, id, hold, !isSaving);
  const [keyboard, saveButton] = [useRef<HTMLTextAreaElement>(null), useRef<HTMLButtonElement>(null)];
  const { screen, isHeldByAnother } = watched;
  const draft = recording.query.data;
  const isOneNode = children !== undefined;
  const canEdit = hold.isMine && !!draft?.nodes.length;
  const send: SendInput = (...inputs) => {
    hold.send(...inputs);
    keyboard.current?.focus({ preventScroll: true });
  };
  const edit = useSingleMutation({
    async mutationFn(what: 'undo' | 'end') {
      const { nodes, nextStep } = await recording.complete();
      const last = nodes.at(-1)?.steps.at(-1);
      if (what === 'end') recording.changeNode(nextStep, {});
      else if (last) recording.change((plan) => ({ ...plan, removed: [...(plan.removed ?? []), last.id] }));
    },
  });

  return (
    <section
      className="recorder"
      aria-label="Recording"
      onKeyDown={({ key }) => key === 'Escape' && setPurpose(undefined)}
    >
      <header className="row spread">
        <div className="row">
          <h1>{isOneNode ? `Record a node before “${draft?.before ?? ''}”` : `Record ${draft?.folder ?? ''}`}</h1>
          <span role="status">
            {hold.isMine ? (
              <span className="badge dot bad">Recording</span>
            ) : (
              isHeldByAnother && <span className="badge dot warn">Another tab has the page</span>
            )}
          </span>
          {!hold.isMine && (
            <button disabled={isHeldByAnother} onClick={hold.take}>
              Take the page
            </button>
          )}
        </div>
        <div className="row">
          {children}
          <button ref={saveButton} className="primary" disabled={!canEdit} onClick={() => setIsSaving(true)}>
            Review and save…
          </button>
        </div>
      </header>

      <div className="recorder-page">
        {draft && <Guide draft={draft} prompt={purpose && pointers[purpose].prompt} />}
        <PageFrame
          watched={watched}
          problem={hold.problem ?? (hold.isMine ? screen?.problem : undefined)}
          send={hold.isMine ? send : undefined}
        >
          {hold.isMine && screen && purpose ? (
            <div
              className="surface pointing"
              onClick={(event) => {
                hold.send({
                  type: 'point',
                  purpose,
                  ...pagePoint(event, event.currentTarget, screen.width, screen.height),
                });
                setPurpose(undefined);
              }}
            />
          ) : (
            hold.isMine &&
            screen && (
              <Surface
                screen={screen}
                send={hold.send}
                keyboard={keyboard}
                onLeave={() => saveButton.current?.focus()}
              />
            )
          )}
        </PageFrame>
        {draft && <FirstRow draft={draft} onType={hold.isMine ? (text) => send({ type: 'text', text }) : undefined} />}
        <CredentialButtons
          keys={takeover?.credentials ?? []}
          isEnabled={hold.isMine}
          onType={(key) => send({ type: 'credential', key })}
        />
      </div>

      <section className="card flush recorder-steps" aria-label="Steps">
        <div className="row tools">
          {(['wait', 'read'] as const).map((each) => (
            <button
              key={each}
              aria-pressed={purpose === each}
              disabled={!hold.isMine}
              onClick={() => setPurpose(purpose === each ? undefined : each)}
            >
              {pointers[each].label}
            </button>
          ))}
          {!isOneNode && (
            <button disabled={!canEdit} title="The next step begins a new node" onClick={() => edit.mutate('end')}>
              End node
            </button>
          )}
          <button
            disabled={!canEdit}
            title="Removes the last step. The page stays as it is"
            onClick={() => edit.mutate('undo')}
          >
            Undo
          </button>
        </div>
        <ErrorNotice error={edit.error} />
        <QueryResult query={recording.query}>{(data) => <NodeList draft={data} recording={recording} />}</QueryResult>
      </section>
      {isSaving && (
        <SaveDialog runId={runId} recording={recording} onSaved={onSaved} onClose={() => setIsSaving(false)} />
      )}
    </section>
  );
}

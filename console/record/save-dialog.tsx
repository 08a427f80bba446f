import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { RecordingDraft } from '../../shared/client/index.ts';
import { api } from '../connection.ts';
import { useSingleMutation } from '../hooks.ts';
import { ErrorNotice, Field, QueryResult } from '../parts.tsx';
import type { Recording } from './use-recording.ts';

function show(dialog: HTMLDialogElement | null): void {
  if (!dialog?.open) dialog?.showModal();
}

/** Shows the files and what to know about them, before anything is written. */
export function SaveDialog({
  runId,
  recording,
  onSaved,
  onClose,
}: {
  runId: string;
  recording: Recording;
  onSaved: (draft: RecordingDraft) => void;
  onClose: () => void;
}): ReactNode {
  const query = useQuery({
    queryKey: ['review', runId, recording.plan],
    queryFn: recording.complete,
    placeholderData: (last) => last,
  });
  const save = useSingleMutation({
    mutationFn: async () => api().saveRecording(runId, await recording.checkpoint()),
    onSuccess: onSaved,
  });
  const isUnconfirmed = query.data?.nodes.some(({ role, isConfirmed }) => role === 'submit' && !isConfirmed);
  return (
    <dialog ref={show} className="review" aria-label="Review and save" onClose={onClose}>
      <h2>Review and save</h2>
      <div className="stack">
        <QueryResult query={query}>{(draft) => <Review draft={draft} recording={recording} />}</QueryResult>
      </div>
      <ErrorNotice error={save.error} />
      <div className="row">
        <button onClick={onClose}>Back to the page</button>
        <button
          className={isUnconfirmed ? undefined : 'primary'}
          disabled={query.isFetching || query.data?.problems.length !== 0 || save.isPending}
          onClick={() => save.mutate()}
        >
          {isUnconfirmed ? 'Save with no confirmation' : 'Save'}
        </button>
      </div>
    </dialog>
  );
}

function Review({ draft, recording }: { draft: RecordingDraft; recording: Recording }): ReactNode {
  const { keys, key, row, files, folder } = draft;
  const headersOf = (names: string[]): string =>
    names.map((name) => row.find(({ column }) => column === name)?.header).join(' and ');
  return (
    <>
      <Advice draft={draft} />
      {keys.length > 0 && (
        <Field
          label="What tells one row from all others?"
          hint="No run sends a row with the same value twice, even from another file."
        >
          <select
            value={String(key)}
            onChange={({ target }) => recording.change((plan) => ({ ...plan, key: keys[target.selectedIndex] }))}
          >
            {keys.map((names) => (
              <option key={String(names)} value={String(names)}>
                {headersOf(names)}
              </option>
            ))}
          </select>
        </Field>
      )}
      <div>
        {Object.entries(files).map(([file, text]) => (
          <details key={file}>
            <summary>
              <code>{`${folder}/${file}`}</code>
            </summary>
            <pre tabIndex={0}>{text}</pre>
          </details>
        ))}
      </div>
    </>
  );
}

export function Advice({ draft: { problems, warnings, notes } }: { draft: RecordingDraft }): ReactNode {
  return Object.entries({ bad: problems, warn: warnings, plain: notes }).map(
    ([tone, texts]) =>
      texts.length > 0 && (
        <ul key={tone} className={`notice ${tone}`}>
          {texts.map((text, at) => (
            <li key={at}>{text}</li>
          ))}
        </ul>
      ),
  );
}

// Tells a person who records what to do next, and with which values.
import type { ReactNode } from 'react';
import type { RecordingDraft } from '../../shared/client/index.ts';

function adviceFor({ nodes, row, before }: RecordingDraft): string {
  const work = nodes.filter(({ role }) => role !== 'setup');
  const submit = work.findLast(({ role }) => role === 'submit');
  const job = row.length > 0 ? 'the job for the row that is shown below the page' : 'the job once';
  if (before !== null)
    return 'Do what the new node must do, and then save it. The site is real: what you submit is submitted.';
  if (nodes.length === 0)
    return `Sign in if you need to, and do ${job}. The site is real: what you submit is submitted.`;
  if (!submit) return `Do ${job}. Each click and each field becomes a step.`;
  if (submit.isConfirmed)
    return 'Press “Read a value…” for anything that you want to keep, such as a reference. Then review and save.';
  const isMixed = submit.steps.some(({ kind }) => kind === 'typing');
  return isMixed
    ? 'Go on until the job is done. Then press “This submits” at the step that made it final.'
    : 'Now press “Wait for…”, and click the message with which the site confirms the submit.';
}

export function Guide({ draft, prompt }: { draft: RecordingDraft; prompt: string | undefined }): ReactNode {
  return (
    <p className={prompt ? 'notice warn guide' : 'notice busy guide'} role="status">
      {prompt ? `${prompt} The page does not get the click. Escape goes back.` : adviceFor(draft)}
    </p>
  );
}

export function FirstRow({
  draft: { row, nodes },
  onType,
}: {
  draft: RecordingDraft;
  onType: ((text: string) => void) | undefined;
}): ReactNode {
  if (row.length === 0) return null;
  const used = nodes.flatMap(({ steps }) =>
    steps.flatMap(({ source }) => (source?.kind === 'columns' ? source.names : [])),
  );
  return (
    <div className="row first-row" role="group" aria-label="The row">
      {row.map(({ column, header, text }) => (
        <button
          key={column}
          className={used.includes(column) ? 'used' : undefined}
          disabled={!onType}
          title={used.includes(column) ? `${text} is used by a step` : text}
          onClick={() => onType?.(text)}
        >
          <small>{header}</small> {text}
        </button>
      ))}
      <span className="hint">Type these, or click a field and then a value.</span>
    </div>
  );
}

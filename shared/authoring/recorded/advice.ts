// What a person should know before they save a recording, and what they must mend first.
import type { DraftNode, RecordingDraft } from '../../contract/recording.ts';
import { isPasswordStep } from './nodes.ts';
import type { Column } from './row.ts';
import type { SourcedNode } from './script.ts';
import type { Sources } from './sources.ts';
import { hasSent, labelOf } from './steps.ts';

interface Subject {
  nodes: SourcedNode[];
  shown: DraftNode[];
  columns: Column[];
  key: string[];
  sources: Sources;
  profile: string;
  isBatch: boolean;
}

const listed = (texts: string[]): string => new Intl.ListFormat('en-GB').format(texts);

export function adviceOn(subject: Subject): Pick<RecordingDraft, 'problems' | 'warnings'> {
  const { nodes, shown, isBatch, sources, profile } = subject;
  const problems = shown.flatMap(({ steps }) =>
    steps.flatMap(({ label, problem }) => (problem ? `${label}: ${problem}` : [])),
  );
  if (nodes.length === 0) problems.push('Nothing has been recorded yet. Do the job on the page first.');
  else if (isBatch && nodes.every(({ role }) => role === 'setup'))
    problems.push('Only the setup has been recorded. Do the job for the first row too.');

  const work = nodes.filter(({ role }) => role !== 'setup');
  // A site may take a submit through a plain link or a WebSocket, where none is seen.
  const mayHideSubmit = isBatch && work.length > 0 && work.every(({ role }) => role !== 'submit');
  const codes = [...sources.credentials].filter(([, { value }]) => value === undefined).map(([key]) => key);
  const warnings = [
    ...shown
      .filter(({ role, isConfirmed }) => role === 'submit' && !isConfirmed)
      .map(
        ({ key }) =>
          `"${key}" submits, but waits for no confirmation from the site, so a run could report as done what the site has refused. Press "Wait for…", and point at a message that shows only after a successful submit.`,
      ),
    ...(mayHideSubmit
      ? [
          'No node submits, so a row may be done twice. If the job changes something on the site, mark the node that does.',
        ]
      : []),
    ...nodes.flatMap(aboutNode),
    ...nodes.flatMap(({ steps, opening }) => [opening, ...steps].flatMap((step) => step?.doubt ?? [])),
    ...(isBatch ? aboutRows(subject) : []),
    ...codes.map(
      (key) =>
        `A one-time code works only once, so it is not stored. Store its seed with "profile set ${profile} ${key} --totp", or add an ask node for it.`,
    ),
  ];
  return { problems, warnings };
}

function aboutNode({ key, role, steps }: SourcedNode): string[] {
  const sending = steps.filter(hasSent);
  const warnings: string[] = [];
  const submit = sending.at(-1);
  if (role === 'submit' && submit && steps.some(({ id, kind }) => id < submit.id && kind === 'typing'))
    warnings.push(
      `"${key}" both fills in and submits, so any failure in it must be looked up on the site. Press "This submits" at the step that does, and the steps before it can be tried again.`,
    );
  if (role === 'repeatable' && sending.length > 0)
    warnings.push(
      `"${key}" is repeated after a failure, and it sends something at ${listed([...new Set(sending.map(labelOf))])}. That is fine for a draft or a search. If the site must not get it twice, mark the node as one that submits.`,
    );
  // A password that was only corrected is filled in once. One that was sent is filled in again.
  const tried = steps.filter((step, at) => {
    const next = steps.slice(at + 1).find((later) => hasSent(later) || isPasswordStep(later));
    return isPasswordStep(step) && next && hasSent(next);
  });
  const fields = tried.map(({ action }) => action?.locator);
  if (new Set(fields).size < fields.length)
    warnings.push(`"${key}" signs in twice. Undo the steps of the try that failed.`);
  return warnings;
}

function aboutRows({ columns, key, sources, nodes }: Subject): string[] {
  const unused = columns.filter(({ name }) => !sources.usedColumns.has(name)).map(({ header }) => `"${header}"`);
  const parts = columns.filter(({ name }) => key.includes(name));
  const keys = parts[0]?.cells.map((_cell, row) => JSON.stringify(parts.map(({ cells }) => cells[row]))) ?? [];
  const fixed = nodes
    .flatMap(({ role, steps }) => (role === 'setup' ? [] : steps))
    .filter(({ action, source }) => action?.tool === 'fill' && action.text !== '' && source?.kind === 'fixed');
  return [
    ...(unused.length > 0 ? [`No step uses the ${unused.length > 1 ? 'columns' : 'column'} ${listed(unused)}.`] : []),
    ...(fixed.length > 0 ? [`Every row gets the same text at ${listed(fixed.map(labelOf))}.`] : []),
    ...(new Set(keys).size < keys.length
      ? ['Some rows have the same key, and only the first of them will be sent.']
      : []),
  ];
}

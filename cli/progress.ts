import type { Point } from '../shared/contract/actions.ts';
import type { EventOf, RunEvent } from '../shared/contract/events.ts';
import { describeCounts, hasOpenItems } from '../shared/contract/items.ts';
import type { RunRecord, StepError, StoredStep } from '../shared/contract/run.ts';
import { hasEnded } from '../shared/contract/stored-run.ts';
import { copyDownloads } from '../shared/runs/artifacts/copy-downloads.ts';
import { readRecord } from '../shared/runs/lifecycle/record.ts';
import type { RunStore } from '../shared/storage/run-store.ts';
import { BatchProgress } from './batch-progress.ts';
import { describeBadRows, describeNextSteps } from './batch-report.ts';
import { commandFor } from './open-runtime.ts';
import type { ExecFlags } from './run-flags.ts';
import { indent, log, print, printJson, setStatusLine, warn } from './terminal.ts';

/** A batch would print these for each of its items. "items" and "events" have them. */
const routineEvents = /^(step\.(started|completed|failed)|model\.action|browser\.download)$/;

/** Returns the function that shows each event of the run that this process is running or watching. */
export function progressFor({ debug }: ExecFlags): (event: RunEvent) => void {
  // A bar would overwrite the debugger's prompt.
  const batch = new BatchProgress(process.stderr.isTTY && process.env.TERM !== 'dumb' && !debug);
  return (event) => {
    batch.note(event);
    if (event.item !== undefined && routineEvents.test(event.type) && !debug) return;
    const [line, colour] = batch.lineOf(event) ?? lineOf(event) ?? [];
    const label =
      batch.labelOf(event) ?? event.branchName ?? (event.branch === undefined ? undefined : event.branch + 1);
    if (line !== undefined) log(label === undefined ? line : line.replace(/^/gm, `  [${label}] `), colour);
  };
}

const takeoverHint = 'The page is waiting for you: open this run in the console, which "stepwright serve" shows.';

function lineOf(event: RunEvent): Parameters<typeof log> | undefined {
  switch (event.type) {
    case 'run.started':
    case 'run.resumed':
      return [
        `${event.isRehearsal ? 'Rehearsal' : 'Run'} ${event.id} of ${event.workflow}${event.type === 'run.resumed' ? ', resumed' : ''}`,
      ];
    case 'run.waiting':
      return [`? ${event.text}${event.isTakeover ? `\n${indent(takeoverHint)}` : ''}`, 'yellow'];
    case 'step.started':
      return [`▸ ${event.node}`, 'dim'];
    case 'step.completed':
    case 'step.failed':
      return [describeStep(event), event.type === 'step.failed' ? 'red' : event.wasNotRun ? 'yellow' : 'green'];
    case 'step.fallback':
      return [indent(`${describeError(event.error)}\nThe model takes over.`), 'yellow'];
    case 'model.action':
      return [indent(describeAction(event)), event.ok ? 'dim' : 'yellow'];
    case 'person.action':
      return [indent(describeAction(event)), 'dim'];
    case 'browser.moved':
      return [indent('The browser moved to a new process.'), 'dim'];
    case 'browser.opened':
    case 'browser.attached':
      return [indent(event.text), 'dim'];
    case 'browser.download':
      return [indent(`Saved ${event.path}`), 'dim'];
    case 'browser.lost':
      return [`! ${event.text} Going to ${event.to}.`, 'yellow'];
    case 'log.info':
    case 'log.debug':
      return [indent(event.text)];
  }
  if (!('text' in event) || event.type === 'model.call') return undefined;
  if (!event.type.startsWith('chat.')) return [indent(event.text), 'yellow'];
  return [
    indent(`» ${event.text}`),
    event.type === 'chat.error' ? 'red' : event.type === 'chat.out' ? undefined : 'dim',
  ];
}

function describeAction(event: EventOf<'model.action' | 'person.action'>): string {
  const { tool, url, path, key, name, part, error }: Record<string, unknown> = event;
  const at = (point: Point | undefined): string => (point ? ` at ${point.x}, ${point.y}` : '');
  const place = 'locator' in event && event.locator ? event.locator + at(event.position) : undefined;
  const onto = 'onto' in event && `to ${event.onto.locator}${at(event.onto.position)}`;
  return (
    [event.type === 'model.action' ? 'model:' : 'person:', tool, place ?? url ?? path, onto, key ?? name ?? part, error]
      .filter(Boolean)
      .join(' ')
      .split('\n')[0] ?? ''
  );
}

export function describeStep(
  { node, to, via, ms, summary, error, fellBack, byPerson, wasNotRun, modelCalls = 0, failedBranches }: StoredStep,
  mark = '✓',
): string {
  if (wasNotRun && !error) return `■ ${node}${to === null ? '' : ` → ${to}`} ${summary}`;
  const calls = modelCalls > 0 && `${modelCalls} model ${modelCalls === 1 ? 'call' : 'calls'}`;
  const facts = [to !== null && via, fellBack && !byPerson && 'fell back', `${ms} ms`, calls]
    .filter(Boolean)
    .join(', ');
  const line = `${node}${to === null ? '' : ` → ${to}`} (${facts})${summary ? ` ${summary}` : ''}`;
  if (failedBranches) return `${error ? '✗' : '!'} ${line}\n${indent(describeBranches(failedBranches))}`;
  return error && !fellBack ? `✗ ${line}\n${indent(describeError(error))}` : `${mark} ${line}`;
}

function describeBranches({ count, total, first }: NonNullable<StoredStep['failedBranches']>): string {
  const lines = first.map(({ name, node, reason }) => `${name}${node ? `, at ${node}` : ''}: ${reason}`);
  const rest = count > first.length ? [`And ${count - first.length} more, which the variable branches lists.`] : [];
  return [`${count} of ${total} branches failed:`, ...lines, ...rest].join('\n');
}

export function describeError({ name, message, file, line, stack, screenshot }: StepError): string {
  const place = stack ?? (file && `at ${file}${line === null ? '' : `:${line}`}`);
  return [`${name}: ${message}`, place, screenshot && `A screenshot is in ${screenshot}; --out DIR fetches it.`]
    .filter(Boolean)
    .join('\n');
}

/** Returns the run's status, with its error unless the last step already showed that error. */
export function describeEnd({ status, outcome, reason, error, steps, items, isRehearsal }: RunRecord): string {
  const isNewError = error && error.message !== steps.at(-1)?.error?.message;
  const isOpen = outcome === 'success' && items && hasOpenItems(items);
  const detail = isOpen ? 'some items need attention' : (outcome ?? reason);
  const verdict =
    isRehearsal && outcome === 'rehearsed'
      ? 'Rehearsal completed: it found no fault, and ran only idempotent nodes'
      : `${isRehearsal ? 'Rehearsal' : 'Run'} ${status}${detail ? `: ${detail}` : ''}`;
  const lines = [verdict, isNewError && indent(error.message)];
  return [...lines, items && describeCounts(items)].filter(Boolean).join('\n');
}

/** Prints the run's state when this process stops following it, and returns the exit code. */
export async function report(
  store: RunStore,
  flags: ExecFlags,
  ifOpen: { note: string; exitCode: number },
): Promise<number> {
  const { json, out } = flags;
  setStatusLine('');
  const record = await readRecord(store);
  const wasInterrupted = ifOpen.exitCode > 128;
  const isAsking = record.status === 'waiting';
  if (hasEnded(record)) {
    for (const line of await describeBadRows(store, record)) warn(line);
    log(describeEnd(record), record.ok ? 'green' : 'red');
    for (const line of await describeNextSteps(store, record, flags)) log(line);
  } else {
    if (record.items) log(describeCounts(record.items));
    warn(isAsking ? howToAnswer(record, flags) : ifOpen.note);
  }
  const result = record.result ?? record.response;
  // A batch's results are in its file, so a "null" would only puzzle whoever reads the terminal.
  const isEmptyBatchResult = record.items && result === null && process.stdout.isTTY;
  if (json) printJson(record);
  else if (record.status === 'completed' && !isEmptyBatchResult) print(JSON.stringify(result, null, 2));
  if (out !== undefined) await copyDownloads(store, out);
  return hasEnded(record) ? Number(!record.ok) : isAsking && !wasInterrupted ? 3 : ifOpen.exitCode;
}

export function howToAnswer({ id, questions }: RunRecord, flags: ExecFlags): string {
  const lines = questions.map((question) => {
    const which = questions.length > 1 ? ` --question ${question.id}` : '';
    return `${question.text}\n  stepwright ${commandFor('answer', `${id} ANSWER${which}`, flags)}`;
  });
  return ['The run is waiting for an answer.', ...lines].join('\n');
}

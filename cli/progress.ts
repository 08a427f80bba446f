import type { RunRecord } from '../shared/runs/lifecycle/record.ts';
import type { RunEvent } from '../shared/storage/events.ts';
import type { Step, StepError } from '../shared/storage/run-items.ts';
import { asText } from '../shared/workflow/expressions/templates.ts';
import { indent, tell } from './terminal.ts';

/** Shows an event of the run that this process is running or watching. */
export function showProgress(event: RunEvent): void {
  const [line, colour] = lineOf(event) ?? [];
  if (line !== undefined)
    tell(typeof event.branch === 'number' ? line.replace(/^/gm, `  [${event.branch}] `) : line, colour);
}

function lineOf(event: RunEvent): Parameters<typeof tell> | undefined {
  const { type, node } = event;
  const detail = (name: string): string => (typeof event[name] === 'string' ? event[name] : '');
  if (type === 'run.started') return [`Run ${detail('id')} of ${detail('workflow')}`];
  if (type === 'run.resumed') return [`Run ${detail('id')} of ${detail('workflow')}, resumed`];
  if (type === 'run.waiting') return [`? ${detail('text')}`, 'yellow'];
  if (type === 'step.started') return [`▸ ${node}`, 'dim'];
  if (type === 'step.completed') return [describeStep(event as unknown as Step), 'green'];
  if (type === 'step.failed') return [describeStep(event as unknown as Step), 'red'];
  if (type === 'step.fallback')
    return [indent(`${describeError(event.error as StepError)}\nThe model takes over.`), 'yellow'];
  if (type === 'model.action') return [indent(describeAction(event)), event.ok ? 'dim' : 'yellow'];
  if (type.startsWith('model.')) return undefined;
  if (type === 'browser.moved') return [indent('The browser moved to a new process.'), 'dim'];
  if (type === 'browser.download') return [indent(`Saved ${detail('path')}`), 'dim'];
  if (type === 'browser.lost') return [`! ${detail('text')} Going to ${detail('to')}.`, 'yellow'];
  if (type === 'log.info' || type === 'log.debug') return [indent(detail('text'))];
  if (type === 'chat.error') return [indent(`» ${detail('text')}`), 'red'];
  if (type.startsWith('chat.')) return [indent(`» ${detail('text')}`), type === 'chat.out' ? undefined : 'dim'];
  return 'text' in event ? [indent(detail('text')), 'yellow'] : undefined;
}

function describeAction({ tool, locator, url, path, key, error }: RunEvent): string {
  return (
    ['model:', tool, locator ?? url ?? path, key, error].filter(Boolean).map(asText).join(' ').split('\n')[0] ?? ''
  );
}

export function describeStep({ node, to, via, ms, summary, error, fellBack, modelCalls = 0 }: Step): string {
  const calls = modelCalls > 0 && `${modelCalls} model ${modelCalls === 1 ? 'call' : 'calls'}`;
  const facts = [to !== null && via, fellBack && 'fell back', `${ms} ms`, calls].filter(Boolean).join(', ');
  const line = `${node}${to === null ? '' : ` → ${to}`} (${facts})${summary ? ` ${summary}` : ''}`;
  return error && !fellBack ? `✗ ${line}\n${indent(describeError(error))}` : `✓ ${line}`;
}

export function describeError({ name, message, file, line, stack, screenshot }: StepError): string {
  const place = stack ?? (file && `at ${file}${line === null ? '' : `:${line}`}`);
  return [`${name}: ${message}`, place, screenshot && `The page is in ${screenshot}; --out DIR fetches it.`]
    .filter(Boolean)
    .join('\n');
}

/** The run's status, and its error unless the last step has shown that one. */
export function describeEnd({ status, outcome, reason, error, steps }: RunRecord): string {
  const isNews = error && error.message !== steps.at(-1)?.error?.message;
  const detail = outcome ?? reason;
  return `Run ${status}${detail ? `: ${detail}` : ''}${isNews ? `\n${indent(error.message)}` : ''}`;
}

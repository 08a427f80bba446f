import type { RunRecord } from '../shared/runs/record.ts';
import type { RunEvent } from '../shared/storage/events.ts';
import type { Step, StepError } from '../shared/storage/run-items.ts';
import { indent, tell } from './terminal.ts';

/** Shows an event of the run that this process is running or watching. */
export function showProgress(event: RunEvent): void {
  const { type, node } = event;
  const detail = (name: string): string => (typeof event[name] === 'string' ? event[name] : '');
  if (type === 'run.started') tell(`Run ${detail('id')} of ${detail('workflow')}`);
  else if (type === 'run.resumed') tell(`Run ${detail('id')} of ${detail('workflow')}, resumed`);
  else if (type === 'step.started') tell(`▸ ${node}`, 'dim');
  else if (type === 'step.completed') tell(describeStep(event as unknown as Step), 'green');
  else if (type === 'step.failed') tell(describeStep(event as unknown as Step), 'red');
  else if (type === 'browser.moved') tell(indent('The browser moved to a new process.'), 'dim');
  else if (type === 'browser.download') tell(indent(`Saved ${detail('path')}`), 'dim');
  else if (type === 'browser.lost') tell(`! ${detail('text')} Going to ${detail('to')}.`, 'yellow');
  else if (type === 'log.info' || type === 'log.debug') tell(indent(detail('text')));
  else if ('text' in event) tell(indent(detail('text')), 'yellow');
}

export function describeStep({ node, to, via, ms, summary, error }: Step): string {
  const route = to === null ? `${node} (${ms} ms)` : `${node} → ${to} (${via}, ${ms} ms)`;
  return `${error ? '✗' : '✓'} ${route}${summary ? ` ${summary}` : ''}${error ? `\n${indent(describeError(error))}` : ''}`;
}

function describeError({ name, message, file, line, stack, screenshot }: StepError): string {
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

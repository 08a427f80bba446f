import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { Step } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { duration, pluralize } from '../format.ts';
import { hasOpenItems } from '../items/counts.tsx';
import { Empty } from '../parts.tsx';
import { itemsWithStepsInRecord } from './event-log.ts';
import type { RunViewState } from './graph.tsx';
import { StepDetails } from './step-details.tsx';

const pageSize = 50;

export function Timeline({ run, workflow, log, current, opened }: RunViewState): ReactNode {
  const steps: (Partial<Step> & { node: string })[] =
    current === undefined ? run.steps : [...run.steps, { node: current }];
  const names = new Map(workflow?.graph.nodes.map(({ key, name }) => [key, name]));
  const batches = new Set(workflow?.graph.nodes.flatMap(({ key, type }) => (type === 'batch' ? [key] : [])));
  const openBatch =
    run.ok === false && hasOpenItems(run.items) ? steps.findLastIndex(({ node }) => batches.has(node)) : -1;
  // A chosen page stays until another step is opened. By default the page has the opened step, or the newest ones.
  const [chosen, setChosen] = useState<{ start: number; opened: number | undefined }>();
  const lastStart = Math.max(steps.length - pageSize, 0);
  const defaultStart = opened === undefined ? lastStart : Math.max(opened - pageSize / 2, 0);
  const start = Math.min(chosen && chosen.opened === opened ? chosen.start : defaultStart, lastStart);
  if (steps.length === 0)
    return (
      <Empty title="No step has begun.">
        {run.status === 'queued'
          ? 'The run is waiting for its lock.'
          : run.ok === null
            ? 'The first step will show here.'
            : 'The run ended before its first step.'}
      </Empty>
    );

  const jump = (label: string, to: number): ReactNode => (
    <button
      className="quiet"
      disabled={Math.min(Math.max(to, 0), lastStart) === start}
      onClick={() => setChosen({ start: Math.max(to, 0), opened })}
    >
      {label}
    </button>
  );
  return (
    <>
      {run.items && run.items.total > itemsWithStepsInRecord && (
        <p className="hint pager">
          This list and the graph cover the first {itemsWithStepsInRecord} items. Items has the steps of each.
        </p>
      )}
      {lastStart > 0 && (
        <div className="row spread pager">
          <span className="hint">
            {start + 1} to {start + pageSize} of {steps.length.toLocaleString()}
          </span>
          <span>
            {jump('First', 0)}
            {jump('Earlier', start - pageSize)}
            {jump('Later', start + pageSize)}
            {jump('Last', Infinity)}
          </span>
        </div>
      )}
      <ol className="timeline" start={start + 1}>
        {steps.slice(start, start + pageSize).map((step, offset) => {
          const index = start + offset;
          const { node, ms, summary, modelCalls = 0 } = step;
          const [tone, label] = index === openBatch && !step.error ? ['warn', 'needs attention'] : statusOf(step);
          return (
            <li key={index} className={tone}>
              <Link
                to={addresses.run(run.id, index === opened ? { tab: run.items && 'steps' } : { step: index + 1 })}
                aria-expanded={index === opened}
              >
                <span className="count">{index + 1}</span>
                <span className="what">
                  <span className="row">
                    <strong>{names.get(node) ?? node}</strong>
                    {label && <span className={`badge ${tone}`}>{label}</span>}
                    {modelCalls > 0 && <span className="badge model">{pluralize(modelCalls, 'model call')}</span>}
                  </span>
                  {summary && <small>{summary}</small>}
                </span>
                <small>{ms !== undefined && duration(ms)}</small>
              </Link>
              {index === opened && <StepDetails runId={run.id} step={step} events={log.byStep.get(index) ?? []} />}
            </li>
          );
        })}
      </ol>
    </>
  );
}

export function statusOf({
  ms,
  fellBack,
  byPerson,
  wasNotRun,
  error,
  failedBranches,
}: Partial<Step>): [tone: string, label: string] {
  if (ms === undefined) return ['busy', 'now'];
  if (wasNotRun && !error) return ['plain', 'stopped here'];
  if (byPerson) return ['warn', 'by a person'];
  if (fellBack) return ['warn', 'fell back'];
  if (failedBranches) return [error ? 'bad' : 'warn', `${failedBranches.count} of ${failedBranches.total} failed`];
  return error ? ['bad', 'failed'] : ['good', ''];
}

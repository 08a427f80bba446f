import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { Step } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { counted, duration } from '../format.ts';
import { Empty } from '../parts.tsx';
import type { RunParts } from './graph.tsx';
import { StepDetails } from './step-details.tsx';

const pageSize = 50;

export function Timeline({ run, workflow, log, current, opened }: RunParts): ReactNode {
  const steps: (Partial<Step> & { node: string })[] =
    current === undefined ? run.steps : [...run.steps, { node: current }];
  const names = new Map(workflow?.graph.nodes.map(({ key, name }) => [key, name]));
  // A page that was chosen holds until another step is opened. Otherwise the newest steps are shown.
  const [chosen, setChosen] = useState<{ start: number; opened: number | undefined }>();
  const lastStart = Math.max(steps.length - pageSize, 0);
  const start = Math.min(
    chosen && chosen.opened === opened
      ? chosen.start
      : opened === undefined
        ? lastStart
        : Math.max(opened - pageSize / 2, 0),
    lastStart,
  );
  if (steps.length === 0)
    return (
      <Empty title="No step has begun.">
        {run.status === 'queued'
          ? 'The run is waiting for its lock.'
          : run.ok === null
            ? 'The first one will show here.'
            : 'The run ended before its first.'}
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
          const { node, ms, error, fellBack, summary, modelCalls = 0 } = step;
          const [tone, word] =
            ms === undefined
              ? ['busy', 'now']
              : fellBack
                ? ['warn', 'fell back']
                : error
                  ? ['bad', 'failed']
                  : ['good', ''];
          return (
            <li key={index} className={tone}>
              <Link
                to={addresses.run(run.id, { step: index === opened ? undefined : index + 1 })}
                aria-expanded={index === opened}
              >
                <span className="count">{index + 1}</span>
                <span className="what">
                  <span className="row">
                    <strong>{names.get(node) ?? node}</strong>
                    {word && <span className={`badge ${tone}`}>{word}</span>}
                    {modelCalls > 0 && <span className="badge model">{counted(modelCalls, 'model call')}</span>}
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

import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { ItemRecord, Json, Run, Workflow } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { duration, isObject, pluralize } from '../format.ts';
import { RepairLink, useTeachesRepair } from '../live/repair-link.tsx';
import { QueryResult, Value, Values } from '../parts.tsx';
import { queries } from '../queries.ts';
import { Failure } from '../runs/step-details.tsx';
import { statusOf } from '../runs/timeline.tsx';
import { RunLink, SettleButtons } from './actions.tsx';
import { ItemBadge } from './counts.tsx';
import { useLiveItems } from './use-live-items.ts';

export function ItemDetails({
  run,
  workflow,
  index,
  closeAt,
}: {
  run: Run;
  workflow: Workflow | undefined;
  index: number;
  closeAt: string;
}): ReactNode {
  const query = useQuery(queries.item(run.id, index));
  useLiveItems(query, run);
  const title = useRef<HTMLHeadingElement>(null);
  // Focus scrolls the panel into view on a phone, where it is below the list.
  useEffect(() => {
    title.current?.focus();
  }, [query.isSuccess]);

  return (
    <section className="card panel" aria-label="The item">
      <div className="row spread">
        <div className="row">
          <h2 ref={title} tabIndex={-1}>
            Row {query.data?.line}
          </h2>
          {query.data && <ItemBadge status={query.data.status} />}
        </div>
        <Link className="button quiet" to={closeAt}>
          Close
        </Link>
      </div>
      <QueryResult query={query}>
        {(item) => (
          <>
            <p className="hint">
              {[item.key, item.attempts > 0 ? pluralize(item.attempts, 'attempt') : 'not tried']
                .filter(Boolean)
                .join(' · ')}
              {item.runId && (
                <>
                  {' · sent by '}
                  <RunLink id={item.runId} search={item.key ?? undefined} />
                </>
              )}
            </p>
            {item.reason && <p>{item.reason}</p>}
            {item.status === 'unknown' && <SettleButtons runId={run.id} item={item} />}
            <Part title="Values" value={item.row} />
            <Part title="Result" value={item.result} />
            {item.steps.length > 0 && (
              <Link to={addresses.run(run.id, { tab: 'evidence', item: String(index) })}>
                Step through the pictures
              </Link>
            )}
            <ItemSteps run={run} workflow={workflow} steps={item.steps} />
          </>
        )}
      </QueryResult>
    </section>
  );
}

function Part({ title, value }: { title: string; value: Json }): ReactNode {
  if (value === null) return null;
  return (
    <section>
      <h2>{title}</h2>
      {isObject(value) ? <Values values={value} /> : <Value value={value} />}
    </section>
  );
}

function ItemSteps({
  run,
  workflow,
  steps,
}: {
  run: Run;
  workflow: Workflow | undefined;
  steps: ItemRecord['steps'];
}): ReactNode {
  const teachesRepair = useTeachesRepair(run);
  const names = new Map(workflow?.graph.nodes.map(({ key, name }) => [key, name]));
  if (steps.length === 0) return null;
  return (
    <section>
      <h2>Steps</h2>
      <ol className="timeline item-steps">
        {steps.map((step, at) => {
          const [tone, label] = statusOf(step);
          return (
            <li key={at} className={`stack ${tone}`}>
              <div className="row">
                <span className="count">{at + 1}</span>
                <span className="what row">
                  <strong>{names.get(step.node) ?? step.node}</strong>
                  {label && <span className={`badge ${tone}`}>{label}</span>}
                  {step.summary && <small>{step.summary}</small>}
                </span>
                <small>{duration(step.ms)}</small>
              </div>
              {teachesRepair(step) && (
                <p>
                  <RepairLink run={run} node={step.node} />
                </p>
              )}
              {step.error && <Failure runId={run.id} error={step.error} />}
            </li>
          );
        })}
      </ol>
    </section>
  );
}

import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, useNavigate, useSearchParams } from 'react-router';
import type { Run, StepEvidence, Workflow } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { Empty, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import { EvidenceStep } from './step.tsx';
import { Strip } from './strip.tsx';
import { indexOf, useNearbySteps } from './use-nearby-steps.ts';

interface Props {
  run: Run;
  workflow: Workflow | undefined;
}

export function EvidenceTab({ tabs, ...props }: Props & { tabs: ReactNode }): ReactNode {
  const [search] = useSearchParams();
  const item = /^\d+$/.test(search.get('item') ?? '') ? Number(search.get('item')) : undefined;
  return (
    <section className="card flush evidence" aria-label="The run">
      {tabs}
      <div className="padded stack">
        {item !== undefined && <ItemNotice runId={props.run.id} item={item} />}
        <Steps key={item} {...props} item={item} at={search.get('at') ?? 'first'} />
      </div>
    </section>
  );
}

function ItemNotice({ runId, item }: { runId: string; item: number }): ReactNode {
  const { data } = useQuery(queries.item(runId, item));
  return (
    <p>
      The steps of {data ? `row ${data.line}` : 'one item'}
      {data?.key && `, ${data.key}`}. <Link to={addresses.run(runId, { tab: 'evidence' })}>Show the whole run</Link>
    </p>
  );
}

function Steps({ run, workflow, item, at }: Props & { item: number | undefined; at: string }): ReactNode {
  const navigate = useNavigate();
  const query = useNearbySteps(run, item, at);
  const choose = (chosen: string): void =>
    void navigate(addresses.run(run.id, { tab: 'evidence', item: item?.toString(), at: chosen }), { replace: true });
  const nameOf = ({ node }: StepEvidence): string =>
    workflow?.graph.nodes.find(({ key }) => key === node)?.name ?? node;

  return (
    <QueryResult query={query}>
      {(nearby) => {
        const { steps } = nearby;
        // While the steps around a distant one are loading, the nearest end stays on show.
        const found = indexOf(at, nearby);
        const index = found < 0 && at === 'last' ? steps.length - 1 : Math.max(found, 0);
        const step = steps[index];
        if (!step)
          return (
            <Empty title={run.ok === null ? 'There is no evidence yet.' : 'There is no evidence.'}>
              With <code>evidence: steps</code> in its workflow, a run keeps a picture of each browser step.
            </Empty>
          );
        return (
          <>
            <Strip runId={run.id} {...{ steps, index, nameOf, choose }} />
            <EvidenceStep runId={run.id} step={step} name={nameOf(step)} />
          </>
        );
      }}
    </QueryResult>
  );
}

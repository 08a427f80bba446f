import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { Run, Step, Workflow } from '../../shared/client/index.ts';
import { useCan } from '../access/use-access.ts';
import { addresses } from '../addresses.ts';
import { api } from '../connection.ts';
import { nodeName } from '../live/names.ts';

type Failures = NonNullable<Step['failedBranches']>;

const shownAtFirst = 5;

/** For each fan-out whose last visit had failed branches, whether or not the workflow then dealt with them. */
export function FailedBranchNotices({ run, workflow }: { run: Run; workflow: Workflow | undefined }): ReactNode {
  const lastVisits = new Map(run.steps.map((step, index) => [step.node, { ...step, index }]));
  const visits = [...lastVisits.values()].filter(({ item }) => item === undefined);
  return visits.map(
    ({ node, failedBranches: failures, error, index }) =>
      failures && (
        <div key={node} className={`notice ${error ? 'bad' : 'warn'}`}>
          <strong>
            {failures.count.toLocaleString()} of {failures.total.toLocaleString()} branches failed at{' '}
            <Link
              to={addresses.run(run.id, { step: index + 1 })}
            >{`step ${index + 1}, ${nodeName(workflow, node)}`}</Link>
            .
          </strong>
          <FailedBranchList failures={failures} nameOf={(key) => (key === node ? '' : nodeName(workflow, key))} />
          {run.status === 'completed' && <AgainLink run={run} />}
        </div>
      ),
  );
}

export function FailedBranchList({
  failures: { count, first },
  nameOf,
}: {
  failures: Failures;
  nameOf: (key: string) => string;
}): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? first : first.slice(0, shownAtFirst);
  return (
    <ul aria-label="Failed branches">
      {shown.map(({ index, name, node, reason }) => (
        <li key={index}>
          <b>{name}</b>
          {node && nameOf(node) && `, at ${nameOf(node)}`}: {reason}
        </li>
      ))}
      {shown.length < count && (
        <li>
          {showsAll ? (
            `And ${(count - shown.length).toLocaleString()} more, which the variable branches lists.`
          ) : (
            <button className="link" onClick={() => setShowsAll(true)}>
              Show {(count - shown.length).toLocaleString()} more
            </button>
          )}
        </li>
      )}
    </ul>
  );
}

/** A run that has completed cannot be resumed, so its failed items go into a new one. */
function AgainLink({ run: { id, workflow } }: { run: Run }): ReactNode {
  const canStart = useCan('operate');
  const { data } = useQuery({
    queryKey: ['inputs', id],
    queryFn: ({ signal }) => api(signal).inputs(id),
    enabled: canStart,
  });
  return (
    data?.failed && (
      <Link to={addresses.start(workflow, { again: id, only: 'failed' })}>Run only the failed ones again</Link>
    )
  );
}

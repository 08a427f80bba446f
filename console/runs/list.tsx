import { useQuery } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import { Link, useNavigate, useSearchParams } from 'react-router';
import type { Status } from '../../shared/client/index.ts';
import { actorName } from '../access/actor.ts';
import { IfAllowed } from '../access/guards.tsx';
import { addresses } from '../addresses.ts';
import { duration, time } from '../format.ts';
import { RunLink } from '../items/actions.tsx';
import { CountBadges } from '../items/counts.tsx';
import { Empty, Heading, Options, QueryResult, StatusBadge } from '../parts.tsx';
import { queries } from '../queries.ts';

const statuses: Status[] = ['queued', 'running', 'waiting', 'completed', 'failed', 'cancelled'];
const pageSize = 50;

export function RunList(): ReactNode {
  const [search] = useSearchParams();
  const navigate = useNavigate();
  const filter = {
    workflow: search.get('workflow') ?? undefined,
    status: statuses.find((status) => status === search.get('status')),
    ok: search.get('ok') === 'false' ? ('false' as const) : undefined,
  };
  const [count, setCount] = useState(pageSize);
  const { data: workflows = [] } = useQuery(queries.workflows());
  const workflowNames = workflows.map(({ name }) => name);
  // The one extra run shows whether there are more.
  const query = useQuery(queries.runs({ ...filter, ok: filter.ok && false }, count + 1));
  const { refetch } = query;
  useEffect(() => void refetch(), [count, refetch]);
  const picker = (name: keyof typeof filter, label: string, allLabel: string, options: string[]): ReactNode => (
    <select
      aria-label={label}
      value={filter[name] ?? ''}
      onChange={({ target }) => void navigate(addresses.runs({ ...filter, [name]: target.value }))}
    >
      <option value="">{allLabel}</option>
      <Options values={[...new Set([...options, filter[name] ?? ''])].filter(Boolean)} />
    </select>
  );

  return (
    <>
      <Heading title="Runs">
        <label className="row">
          <input
            type="checkbox"
            checked={filter.ok !== undefined}
            onChange={({ target }) =>
              void navigate(addresses.runs({ ...filter, ok: target.checked ? 'false' : undefined }))
            }
          />
          Needs attention
        </label>
        {picker('workflow', 'Workflow', 'All workflows', workflowNames)}
        {picker('status', 'Status', 'Any status', statuses)}
      </Heading>
      <QueryResult query={query}>
        {(runs) =>
          runs.length === 0 ? (
            <Empty
              title={
                (filter.workflow ?? filter.status ?? filter.ok)
                  ? 'No run matches these filters.'
                  : 'Nothing has run yet.'
              }
            >
              <IfAllowed permission="operate">
                Choose a <Link to={addresses.workflows}>workflow</Link>, and start one.
              </IfAllowed>
            </Empty>
          ) : (
            <div className="card flush">
              <table>
                <thead>
                  <tr>
                    <th>Run</th>
                    <th>Status</th>
                    <th className="wide">Outcome</th>
                    <th>Started</th>
                    <th className="number wide">Took</th>
                  </tr>
                </thead>
                <tbody>
                  {runs.slice(0, count).map((run) => (
                    <tr key={run.id}>
                      <td>
                        <Link to={addresses.run(run.id)}>
                          {run.workflow} <code>{run.id.slice(0, 8)}</code>
                        </Link>
                      </td>
                      <td>
                        <StatusBadge run={run} />
                      </td>
                      <td className="wide">
                        <span className="row">
                          {run.items && <CountBadges counts={run.items} />}
                          {run.items && ['success', 'rehearsed'].includes(run.outcome ?? '')
                            ? null
                            : (run.outcome ?? run.reason)}
                          {run.retryOf && <small>a retry</small>}
                          {run.retries?.slice(-1).map((id) => (
                            <small key={id}>
                              retried in <RunLink id={id} />
                            </small>
                          ))}
                        </span>
                      </td>
                      <td>
                        {time(run.createdAt)}
                        <p className="hint">
                          {[run.startedBy && `by ${actorName(run.startedBy)}`, run.profile && `profile ${run.profile}`]
                            .filter(Boolean)
                            .join(' · ')}
                        </p>
                      </td>
                      <td className="number wide">
                        {run.endedAt && duration(Date.parse(run.endedAt) - Date.parse(run.createdAt))}
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
              {runs.length > count && (
                <p className="padded">
                  <button onClick={() => setCount(count + pageSize)}>Show more</button>
                </p>
              )}
            </div>
          )
        }
      </QueryResult>
    </>
  );
}

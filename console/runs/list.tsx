import { useState, type ReactNode } from 'react';
import type { RunSummary, Status } from '../../shared/client/index.ts';
import { duration, time } from '../format.ts';
import { useLoaded } from '../hooks.ts';
import { Await, Empty, Heading, StatusBadge } from '../parts.tsx';
import { go, href } from '../route.ts';

const statuses: Status[] = ['queued', 'running', 'waiting', 'completed', 'failed', 'cancelled'];
const [pageSize, refreshMs] = [50, 5000];

export function RunList({ query }: { query: URLSearchParams }): ReactNode {
  const filter = {
    workflow: query.get('workflow') ?? undefined,
    status: statuses.find((status) => status === query.get('status')),
  };
  const [count, setCount] = useState(pageSize);
  const { data: workflows = [] } = useLoaded('workflows', (client) => Array.fromAsync(client.workflows()));
  const loaded = useLoaded(
    JSON.stringify(filter),
    async (client) => {
      const runs: RunSummary[] = [];
      for await (const run of client.runs(filter)) if (runs.push(run) > count) break;
      return runs;
    },
    refreshMs,
  );
  const picker = (name: keyof typeof filter, label: string, any: string, options: string[]): ReactNode => (
    <select
      aria-label={label}
      value={filter[name] ?? ''}
      onChange={({ target }) => go(href(['runs'], { ...filter, [name]: target.value }))}
    >
      <option value="">{any}</option>
      {[...new Set([...options, filter[name] ?? ''])].filter(Boolean).map((option) => (
        <option key={option} value={option}>
          {option}
        </option>
      ))}
    </select>
  );

  return (
    <>
      <Heading title="Runs">
        {picker(
          'workflow',
          'Workflow',
          'All workflows',
          workflows.map(({ name }) => name),
        )}
        {picker('status', 'Status', 'Any status', statuses)}
      </Heading>
      <Await loaded={loaded}>
        {(runs) =>
          runs.length === 0 ? (
            <Empty title={(filter.workflow ?? filter.status) ? 'No run fits these filters.' : 'Nothing has run yet.'}>
              Choose a <a href={href(['workflows'])}>workflow</a>, and start one.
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
                        <a href={href(['runs', run.id])}>
                          {run.workflow} <code>{run.id.slice(0, 8)}</code>
                        </a>
                      </td>
                      <td>
                        <StatusBadge run={run} />
                      </td>
                      <td className="wide">{run.outcome ?? run.reason}</td>
                      <td>{time(run.createdAt)}</td>
                      <td className="number wide">
                        {run.endedAt && duration(Date.parse(run.endedAt) - Date.parse(run.createdAt))}
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
              {runs.length > count && (
                <p className="padded">
                  <button
                    onClick={() => {
                      setCount(count + pageSize);
                      loaded.reload();
                    }}
                  >
                    Show more
                  </button>
                </p>
              )}
            </div>
          )
        }
      </Await>
    </>
  );
}

import { useQuery } from '@tanstack/react-query';
import { useEffect, type ReactNode } from 'react';
import { Link } from 'react-router';
import { actorName } from '../access/actor.ts';
import { IfAllowed } from '../access/guards.tsx';
import { addresses } from '../addresses.ts';
import { duration, shortId, time } from '../format.ts';
import { RunLink } from '../items/actions.tsx';
import { CountBadges } from '../items/counts.tsx';
import { Empty, Heading, QueryResult, StatusBadge } from '../parts.tsx';
import { queries } from '../queries.ts';
import { RunFilters, useRunFilter } from './filters.tsx';
import { usePlace, useScrollOf } from './use-place.ts';

const pageSize = 50;

export function RunList(): ReactNode {
  const filter = useRunFilter();
  const [place, showMore] = usePlace(pageSize);
  const count = place.rows;
  // The one extra run shows whether there are more.
  const query = useQuery(queries.runs(filter, count + 1));
  const { refetch } = query;
  useEffect(() => void refetch(), [count, refetch]);
  useScrollOf(place, query.data !== undefined);
  const isFiltered = Object.values(filter).some((value) => value !== undefined);

  return (
    <>
      <Heading title="Runs" />
      <RunFilters />
      <QueryResult query={query}>
        {(runs) =>
          runs.length === 0 && isFiltered ? (
            <Empty title="No run matches these filters.">
              {filter.search &&
                "The search finds the start of a run's id, and the starts of words in its inputs and its files' names. "}
              <Link to={addresses.runs()}>Show all runs</Link>
            </Empty>
          ) : runs.length === 0 ? (
            <Empty title="Nothing has run yet.">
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
                          {run.workflow} <code>{shortId(run.id)}</code>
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
                        <p className="hint wide">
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
                  <button onClick={showMore}>Show more</button>
                </p>
              )}
            </div>
          )
        }
      </QueryResult>
    </>
  );
}

import { useQuery } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import { Link, useNavigate, useSearchParams } from 'react-router';
import type { AuditAction, AuditEntry } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { shortId, time } from '../format.ts';
import { RunLink } from '../items/actions.tsx';
import { Empty, Heading, Options, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import { actorName } from './actor.ts';

const actions: Record<AuditAction, string> = {
  answer: 'Answers',
  cancel: 'Cancels',
  takeover: 'Takeovers',
  settle: 'Settlements',
  retry: 'Retries',
  resume: 'Resumes',
  edit: 'Edits',
  delete: 'Deletions',
  credentials: 'Credentials',
  key: 'Keys',
};
const pageSize = 100;

export function AuditLog(): ReactNode {
  const [search] = useSearchParams();
  const navigate = useNavigate();
  const filter = {
    action: (Object.keys(actions) as AuditAction[]).find((action) => action === search.get('action')),
    workflow: search.get('workflow') ?? undefined,
    run: search.get('run') ?? undefined,
  };
  const change = (changes: Record<string, string>): void => void navigate(addresses.audit({ ...filter, ...changes }));
  const [count, setCount] = useState(pageSize);
  const { data: workflows = [] } = useQuery(queries.workflows());
  const workflowNames = new Set([...workflows.map(({ name }) => name), filter.workflow ?? '']);
  // The one extra entry shows whether there are more.
  const query = useQuery(queries.audit(filter, count + 1));
  const { refetch } = query;
  useEffect(() => void refetch(), [count, refetch]);

  return (
    <>
      <Heading title={filter.run ? `Audit log of run ${shortId(filter.run)}` : 'Audit log'}>
        {filter.run && <button onClick={() => change({ run: '' })}>Show all runs</button>}
        <select
          aria-label="Workflow"
          value={filter.workflow ?? ''}
          onChange={({ target }) => change({ workflow: target.value })}
        >
          <option value="">All workflows</option>
          <Options values={[...workflowNames].filter(Boolean)} />
        </select>
        <select
          aria-label="Action"
          value={filter.action ?? ''}
          onChange={({ target }) => change({ action: target.value })}
        >
          <option value="">All actions</option>
          {Object.entries(actions).map(([action, label]) => (
            <option key={action} value={action}>
              {label}
            </option>
          ))}
        </select>
      </Heading>
      <QueryResult query={query}>
        {(entries) =>
          entries.length === 0 ? (
            <Empty
              title={Object.values(filter).some(Boolean) ? 'No entry matches these filters.' : 'The log is empty.'}
            >
              Answers, cancels, takeovers, settlements, edits and deletions show here, with who made them.
            </Empty>
          ) : (
            <div className="card flush">
              <table className="audit">
                <thead>
                  <tr>
                    <th>When</th>
                    <th>Who</th>
                    <th>What</th>
                    <th>Where</th>
                  </tr>
                </thead>
                <tbody>
                  {entries.slice(0, count).map((entry) => (
                    <EntryRow key={entry.id} entry={entry} />
                  ))}
                </tbody>
              </table>
              {entries.length > count && (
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

function EntryRow({ entry }: { entry: AuditEntry }): ReactNode {
  const { by, action, detail, workflow, run, profile, isConfirmed } = entry;
  return (
    <tr>
      <td>
        <time dateTime={entry.time} title={entry.time}>
          {time(entry.time)}
        </time>
      </td>
      <td title={by.keyId && `Key ${by.keyId}`}>{actorName(by)}</td>
      <td>
        {detail}{' '}
        {!isConfirmed && (
          <span className="badge warn" title="It is under way, or it broke off and may not have taken effect.">
            not confirmed
          </span>
        )}
      </td>
      <td>
        <span className="row">
          {workflow && <Link to={addresses.workflow(workflow)}>{workflow}</Link>}
          {run && (action === 'delete' ? <span>run {shortId(run)}</span> : <RunLink id={run} />)}
          {profile && <small>profile {profile}</small>}
        </span>
      </td>
    </tr>
  );
}

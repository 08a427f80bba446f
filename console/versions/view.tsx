import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import type { Restored, Version } from '../../shared/client/index.ts';
import { addresses, usePathParam } from '../addresses.ts';
import { shortId, time } from '../format.ts';
import { scrollIntoView } from '../hooks.ts';
import { CountBadges } from '../items/counts.tsx';
import { Heading, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import { Comparison } from './comparison.tsx';
import { DownloadButton, RestoreButton } from './restore.tsx';

export function VersionsView(): ReactNode {
  const name = usePathParam('workflow');
  const [search] = useSearchParams();
  const [from, to] = [search.get('from'), search.get('to')];
  const query = useQuery(queries.versions(name));
  const [restored, setRestored] = useState<Restored>();
  const { data: workflow } = useQuery(queries.workflow(name));
  const breadcrumbs: [string, string][] = [
    ['Workflows', addresses.workflows],
    [workflow?.title ?? name, addresses.workflow(name)],
  ];

  return (
    <>
      <Heading breadcrumbs={breadcrumbs} title="Versions" />
      {workflow && !workflow.editable && (
        <p className="lead">To go back to a version, download its folder and deploy that.</p>
      )}
      {restored && (
        <p className="notice good" role="status" ref={scrollIntoView}>
          The folder has the files of <code>{shortId(restored.id)}</code> again, and new runs use them. To undo this,
          restore <code>{shortId(restored.replaced)}</code>.
          {restored.files.includes('package.json') && ' package.json has changed: run "npm install" in the folder.'}
        </p>
      )}
      <QueryResult query={query}>
        {(versions) => (
          <>
            <div className="card flush">
              <table className="versions">
                <thead>
                  <tr>
                    <th>Version</th>
                    <th>Runs ok</th>
                    <th className="wide">Items</th>
                    <th className="wide">Last run</th>
                    <th className="number">Actions</th>
                  </tr>
                </thead>
                <tbody>
                  {versions.map((version, at) => (
                    <VersionRow key={version.id} name={name} version={version} before={versions[at + 1]}>
                      {workflow?.editable !== false && !version.isCurrent && (
                        <RestoreButton name={name} id={version.id} onRestored={setRestored} />
                      )}
                      <DownloadButton name={name} id={version.id} />
                    </VersionRow>
                  ))}
                </tbody>
              </table>
              <p className="hint padded">
                A version is kept once it has run. The figures are from its newest 1,000 runs, without rehearsals.
              </p>
            </div>
            {from && to && <Comparison {...{ name, versions, from, to }} />}
          </>
        )}
      </QueryResult>
    </>
  );
}

function VersionRow({
  name,
  version: { id, isCurrent, since, lastRunAt, runs, ok, items },
  before,
  children,
}: {
  name: string;
  version: Version;
  before: Version | undefined;
  children: ReactNode;
}): ReactNode {
  return (
    <tr>
      <td>
        <span className="row">
          <code>{shortId(id)}</code>
          {isCurrent && <span className="badge busy">current</span>}
        </span>
        <small>{since ? `since ${time(since)}` : 'has not run yet'}</small>
      </td>
      <td className={runs === 0 ? 'faint' : ok < runs ? 'wrong' : undefined}>
        {runs === 0 ? '–' : `${Math.floor((ok / runs) * 100)}%`}{' '}
        {runs > 0 && <small>{`${ok.toLocaleString()} of ${runs.toLocaleString()}`}</small>}
      </td>
      <td className="wide">
        <span className="row">{items && <CountBadges counts={items} />}</span>
      </td>
      <td className="wide">{lastRunAt && time(lastRunAt)}</td>
      <td>
        <div className="row actions">
          {before && (
            <Link className="button" to={addresses.versions(name, { from: before.id, to: id })}>
              Changes
            </Link>
          )}
          {children}
        </div>
      </td>
    </tr>
  );
}

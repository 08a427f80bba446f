import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { IfAllowed } from '../access/guards.tsx';
import { addresses, usePathParam } from '../addresses.ts';
import { Heading, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import { Workspace } from './workspace.tsx';

export function WorkflowView(): ReactNode {
  const name = usePathParam('workflow');
  const query = useQuery(queries.workspace(name));
  const schema = useQuery(queries.workflowSchema());

  return (
    <>
      <Heading breadcrumbs={[['Workflows', addresses.workflows]]} title={query.data?.workflow.title ?? name}>
        <Link className="button" to={addresses.versions(name)}>
          Versions
        </Link>
        <Link className="button" to={addresses.runs({ workflow: name })}>
          Its runs
        </Link>
        <IfAllowed permission="operate">
          {!query.data?.workflow.errors && (
            <Link className="button primary" to={addresses.start(name)}>
              Start a run
            </Link>
          )}
        </IfAllowed>
      </Heading>
      <QueryResult query={query}>
        {({ workflow, source }) => (
          <>
            {workflow.description && <p className="lead">{workflow.description}</p>}
            <QueryResult query={schema}>
              {(loaded) => <Workspace {...{ workflow, source }} schema={loaded} />}
            </QueryResult>
          </>
        )}
      </QueryResult>
    </>
  );
}

import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useCan } from '../access/use-access.ts';
import { addresses } from '../addresses.ts';
import { NewWorkflowButton } from '../editor/new-workflow.tsx';
import { pluralize } from '../format.ts';
import { Empty, Heading, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';

export function WorkflowList(): ReactNode {
  const workflows = useQuery(queries.workflows());
  const isDeployed = workflows.data?.some(({ editable }) => !editable);
  const canEdit = useCan('edit');
  return (
    <>
      <Heading title="Workflows">
        {isDeployed && (
          <p className="hint">This is a stack, so its workflows are read-only. They change with a deploy.</p>
        )}
        {isDeployed === false && canEdit && <NewWorkflowButton />}
      </Heading>
      <QueryResult query={workflows}>
        {(all) =>
          all.length === 0 ? (
            <Empty title="There are no workflows.">
              Make one {canEdit && 'here, or '}with <code>stepwright init</code>.
            </Empty>
          ) : (
            <ul className="tiles">
              {all.map(({ name, title, description, graph: { nodes }, triggers, errors }) => (
                <li key={name}>
                  <Link className="card" to={addresses.workflow(name)}>
                    <h2>{title}</h2>
                    <code>{name}</code>
                    <p>{description}</p>
                    <span className="row">
                      {errors && <span className="badge dot bad">cannot run: {pluralize(errors.length, 'error')}</span>}
                      <span className="badge plain">{pluralize(nodes.length, 'node')}</span>
                      {triggers.length > 0 && (
                        <span className="badge plain">{pluralize(triggers.length, 'trigger')}</span>
                      )}
                      {nodes.some(({ model }) => model !== 'never') && (
                        <span className="badge model">can call the model</span>
                      )}
                    </span>
                  </Link>
                </li>
              ))}
            </ul>
          )
        }
      </QueryResult>
    </>
  );
}

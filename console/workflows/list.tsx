import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { addresses } from '../addresses.ts';
import { pluralize } from '../format.ts';
import { Empty, Heading, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';

export function WorkflowList(): ReactNode {
  const workflows = useQuery(queries.workflows());
  return (
    <>
      <Heading title="Workflows" />
      <QueryResult query={workflows}>
        {(all) =>
          all.length === 0 ? (
            <Empty title="There are no workflows.">
              Make one with <code>stepwright init</code>.
            </Empty>
          ) : (
            <ul className="tiles">
              {all.map(({ name, title, description, graph: { nodes }, triggers }) => (
                <li key={name}>
                  <Link className="card" to={addresses.workflow(name)}>
                    <h2>{title}</h2>
                    <code>{name}</code>
                    <p>{description}</p>
                    <span className="row">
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

import type { ReactNode } from 'react';
import { counted } from '../format.ts';
import { useLoaded } from '../hooks.ts';
import { Await, Empty, Heading } from '../parts.tsx';
import { href } from '../route.ts';

export function WorkflowList(): ReactNode {
  const workflows = useLoaded('workflows', (client) => Array.fromAsync(client.workflows()));
  return (
    <>
      <Heading title="Workflows" />
      <Await loaded={workflows}>
        {(all) =>
          all.length === 0 ? (
            <Empty title="There are no workflows.">
              Make one with <code>stepwright init</code>.
            </Empty>
          ) : (
            <ul className="tiles">
              {all.map(({ name, title, description, graph: { nodes }, triggers }) => (
                <li key={name}>
                  <a className="card" href={href(['workflows', name])}>
                    <h2>{title}</h2>
                    <code>{name}</code>
                    <p>{description}</p>
                    <span className="row">
                      <span className="badge plain">{counted(nodes.length, 'node')}</span>
                      {triggers.length > 0 && (
                        <span className="badge plain">{counted(triggers.length, 'trigger')}</span>
                      )}
                      {nodes.some(({ model }) => model !== 'never') && (
                        <span className="badge model">can call the model</span>
                      )}
                    </span>
                  </a>
                </li>
              ))}
            </ul>
          )
        }
      </Await>
    </>
  );
}

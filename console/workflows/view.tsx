import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { IfAllowed } from '../access/guards.tsx';
import { addresses, usePathParam } from '../addresses.ts';
import { WorkflowGraph } from '../graph/graph.tsx';
import { Heading, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import { NodeTable, useCardFigures } from './node-figures.tsx';
import { NodePanel } from './node-panel.tsx';

export function WorkflowView(): ReactNode {
  const name = usePathParam('workflow');
  const selected = usePathParam('node') || undefined;
  const query = useQuery(queries.workflow(name));
  const figuresOf = useCardFigures(name);

  return (
    <>
      <Heading breadcrumbs={[['Workflows', addresses.workflows]]} title={query.data?.title ?? name}>
        <Link className="button" to={addresses.versions(name)}>
          Versions
        </Link>
        <Link className="button" to={addresses.runs({ workflow: name })}>
          Its runs
        </Link>
        <IfAllowed permission="operate">
          <Link className="button primary" to={addresses.start(name)}>
            Start a run
          </Link>
        </IfAllowed>
      </Heading>
      <QueryResult query={query}>
        {(workflow) => {
          const node = workflow.graph.nodes.find(({ key }) => key === selected);
          return (
            <>
              {workflow.description && <p className="lead">{workflow.description}</p>}
              <div className="split">
                <WorkflowGraph
                  workflow={workflow}
                  focus={selected}
                  displayOf={({ key }) => ({
                    address: addresses.node(name, key),
                    ...figuresOf(key),
                    state: key === selected ? 'selected' : '',
                  })}
                />
                {node ? (
                  <NodePanel key={node.key} workflow={workflow} node={node} />
                ) : (
                  <NodeTable workflow={workflow} />
                )}
              </div>
            </>
          );
        }}
      </QueryResult>
    </>
  );
}

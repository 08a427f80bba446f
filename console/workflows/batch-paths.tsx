import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Workflow, WorkflowNode } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';

const meanings: Partial<Record<string, string>> = {
  setup: 'runs before the first item, and again after one has failed',
  flow: 'runs for each item',
  check: 'looks up an item whose outcome is unknown',
  next: 'follows the last item',
  error: 'follows if the batch stops',
};

/** Says when each of a batch node's edges is taken. */
export function BatchPaths({ workflow, node }: { workflow: Workflow; node: WorkflowNode }): ReactNode {
  const names = new Map(workflow.graph.nodes.map(({ key, name }) => [key, name]));
  return (
    <dl className="values">
      {node.edges.map(({ kind, to }) => (
        <div key={kind}>
          <dt>{kind}</dt>
          <dd>
            <Link to={addresses.node(workflow.name, to)}>{names.get(to)}</Link> {meanings[kind]}
          </dd>
        </div>
      ))}
    </dl>
  );
}

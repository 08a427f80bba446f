import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef, type ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import type { NodeDetails, Workflow, WorkflowNode } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { KindBadge } from '../graph/node-card.tsx';
import { scrollIntoView } from '../hooks.ts';
import { QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import { BatchPaths } from './batch-paths.tsx';
import { NodeForm } from './node-form.tsx';
import { RepairByCommand } from './repair-by-command.tsx';
import { ScriptThisNode } from './script-this-node.tsx';

export function NodePanel({ workflow, node }: { workflow: Workflow; node: WorkflowNode }): ReactNode {
  const query = useQuery(queries.node(workflow.name, node.key));
  const title = useRef<HTMLHeadingElement>(null);
  // Focus scrolls the panel into view on a phone, where it is below the graph.
  useEffect(() => {
    title.current?.focus();
  }, []);
  const readOnly = query.data?.readOnly;
  const [search] = useSearchParams();

  return (
    <section className="card panel" aria-label="Node settings">
      <div className="row spread">
        <div className="row">
          <h2 ref={title} tabIndex={-1}>
            {node.name}
          </h2>
          <KindBadge node={node} />
        </div>
        <Link className="button quiet" to={addresses.workflow(workflow.name)}>
          Close
        </Link>
      </div>
      {readOnly && <p className="notice">This node is read-only. {readOnly}</p>}
      {!workflow.editable && !readOnly && (
        <p className="notice">
          A deployed workflow is read-only. Edit it under <code>stepwright serve</code>, and deploy again.
        </p>
      )}
      {node.type === 'batch' && <BatchPaths workflow={workflow} node={node} />}
      <QueryResult query={query}>
        {(details) => (
          <>
            <NodeForm workflow={workflow} node={node} details={details} />
            {!workflow.editable && details.script !== null && canLearn(node, details) && (
              <RepairByCommand workflow={workflow.name} node={node.key} />
            )}
            {workflow.editable && canLearn(node, details) && (
              <ScriptThisNode
                key={details.revision}
                workflow={workflow.name}
                node={node.key}
                hasScript={details.script !== null}
              />
            )}
            {search.get('show') === 'repair' && <div ref={scrollIntoView} />}
          </>
        )}
      </QueryResult>
    </section>
  );
}

/** A script is written or repaired from the work of the model or of a person. */
function canLearn({ type }: WorkflowNode, { instructions, onScriptFailure }: NodeDetails): boolean {
  return type === 'browser' && (!!instructions || onScriptFailure === 'person');
}

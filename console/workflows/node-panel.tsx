import { useEffect, useRef, type ReactNode } from 'react';
import type { Workflow, WorkflowNode } from '../../shared/client/index.ts';
import { KindBadge } from '../graph/node-card.tsx';
import { useLoaded } from '../hooks.ts';
import { Await } from '../parts.tsx';
import { href } from '../route.ts';
import { NodeForm } from './node-form.tsx';
import { ScriptThisNode } from './script-this-node.tsx';

export function NodePanel({
  workflow,
  node,
  onChanged,
}: {
  workflow: Workflow;
  node: WorkflowNode;
  onChanged: () => void;
}): ReactNode {
  const loaded = useLoaded(node.key, (client) => client.node(workflow.name, node.key));
  const title = useRef<HTMLHeadingElement>(null);
  // On a phone the panel is below the graph.
  useEffect(() => {
    title.current?.focus();
  }, []);
  const reload = (): void => {
    loaded.reload();
    onChanged();
  };

  return (
    <section className="card panel" aria-label="Node settings">
      <div className="row spread">
        <div className="row">
          <h2 ref={title} tabIndex={-1}>
            {node.name}
          </h2>
          <KindBadge node={node} />
        </div>
        <a className="button quiet" href={href(['workflows', workflow.name])}>
          Close
        </a>
      </div>
      {!workflow.editable && (
        <p className="notice">
          A deployed workflow is read-only. Edit it under <code>stepwright serve</code>, and deploy again.
        </p>
      )}
      <Await loaded={loaded}>
        {(details) => (
          <>
            <NodeForm workflow={workflow} node={node} details={details} reload={reload} />
            {workflow.editable && node.type === 'browser' && details.instructions && (
              <ScriptThisNode
                key={details.revision}
                workflow={workflow.name}
                node={node.key}
                hasAScript={details.script !== null}
                onAttached={reload}
              />
            )}
          </>
        )}
      </Await>
    </section>
  );
}

import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import type { WorkflowNode } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { useEditor } from '../editor/context.ts';
import { writtenNode } from '../editor/edges.ts';
import { fieldOf } from '../editor/form/schema.ts';
import { NodeActions } from '../editor/node-actions.tsx';
import { NodeForm } from '../editor/node-form.tsx';
import { Panel } from '../editor/panel.tsx';
import { KindBadge } from '../graph/node-card.tsx';
import { scrollIntoView } from '../hooks.ts';
import { BatchPaths } from './batch-paths.tsx';
import { RepairByCommand } from './repair-by-command.tsx';
import { ScriptThisNode } from './script-this-node.tsx';

export function NodePanel({ node }: { node: WorkflowNode }): ReactNode {
  const editor = useEditor();
  const { workflow, canEdit } = editor;
  const [search] = useSearchParams();
  const written = writtenNode(editor, node.key);
  // The script of an llm node's tool is drawn as a node, and written inside that node.
  const owner = workflow.graph.nodes.find(({ edges }) =>
    edges.some(({ kind, to }) => kind === 'tool' && to === node.key),
  );
  // A script is written or repaired from the work of the model or of a person.
  const canLearn =
    node.type === 'browser' && (!!fieldOf(written, 'instructions') || fieldOf(written, 'onScriptFailure') === 'person');

  return (
    <Panel
      label="Node settings"
      title={node.name}
      badge={<KindBadge node={node} />}
      actions={canEdit && written !== undefined && <NodeActions nodeKey={node.key} />}
    >
      {node.type === 'batch' && <BatchPaths workflow={workflow} node={node} />}
      {written !== undefined && <NodeForm nodeKey={node.key} saved={written} />}
      {written === undefined && owner && (
        <p className="notice">
          This is a tool of <Link to={addresses.node(workflow.name, owner.key)}>{owner.name}</Link>, which has its
          settings.
        </p>
      )}
      {!workflow.editable && node.scripted && canLearn && <RepairByCommand workflow={workflow.name} node={node.key} />}
      {canEdit && canLearn && <ScriptThisNode workflow={workflow.name} node={node.key} hasScript={node.scripted} />}
      {search.get('show') === 'repair' && <div ref={scrollIntoView} />}
    </Panel>
  );
}

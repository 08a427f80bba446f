import { Handle, Position, type Node, type NodeProps } from '@xyflow/react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { WorkflowNode } from '../../shared/client/index.ts';

/** Each view decides where a node links to, and how it is annotated and styled. */
export interface NodeDisplay {
  address: string | undefined;
  note: string;
  /** These are class names: `selected`, `visited`, `current`, `failed` or `idle`. */
  state: string;
}

export type CardNode = Node<{ node: WorkflowNode; display: NodeDisplay; role: string | undefined }>;

export function KindBadge({ node: { type, scripted, model } }: { node: WorkflowNode }): ReactNode {
  if (scripted) return <span className="badge script">{model === 'never' ? 'script' : 'script + model'}</span>;
  return model === 'never' ? <span className="badge plain">{type}</span> : <span className="badge model">model</span>;
}

export function NodeCard({ data: { node, display, role } }: NodeProps<CardNode>): ReactNode {
  const props = { className: `node ${display.state}`, title: node.name, draggable: false };
  const content = (
    <>
      <Handle type="target" position={Position.Top} isConnectable={false} />
      <span className="row">
        <strong>{node.name}</strong>
        {role && <small>{role}</small>}
      </span>
      <span className="row">
        <KindBadge node={node} />
        <small>{display.note}</small>
      </span>
      <Handle type="source" position={Position.Bottom} isConnectable={false} />
    </>
  );
  return display.address ? (
    <Link {...props} to={display.address} children={content} />
  ) : (
    <div {...props}>{content}</div>
  );
}

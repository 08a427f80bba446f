import { Handle, Position, useConnection, type Node, type NodeProps } from '@xyflow/react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { WorkflowNode } from '../../shared/client/index.ts';
import type { Size } from './drawing.ts';

/** Each view decides where a node links to, and how it is annotated and styled. */
export interface NodeDisplay {
  address: string | undefined;
  note: string;
  /** Each gets a line of its own. */
  warnings?: { text: string; tone: 'wrong' | 'caution' }[];
  /** These are class names: `selected`, `visited`, `current`, `failed` or `idle`. */
  state: string;
  /** A new edge can be dragged from it. */
  hasOutlet?: boolean;
}

export type CardNode = Node<{ node: WorkflowNode; display: NodeDisplay; role: string | undefined }>;
export type MarkerNode = Node<{ text: string }>;

const [width, lineHeight, lineLength, maxDetailLines] = [228, 18, 28, 4];

/** The detail begins beside the badge, which takes the room of about 12 letters. */
function detailLines({ detail }: WorkflowNode): number {
  return Math.min(Math.ceil(((detail?.length ?? 0) + 12) / lineLength), maxDetailLines);
}

/** There is always room for a note, so that a run's graph keeps still as its steps end. */
export function cardSize(node: WorkflowNode, { warnings = [] }: Partial<NodeDisplay> = {}): Size {
  return { width, height: 34 + (detailLines(node) + 1 + warnings.length) * lineHeight };
}

export function KindBadge({ node: { type, scripted, model } }: { node: WorkflowNode }): ReactNode {
  if (scripted) return <span className="badge script">{model === 'never' ? 'script' : 'script + model'}</span>;
  return model === 'never' ? <span className="badge plain">{type}</span> : <span className="badge model">model</span>;
}

export function NodeCard({ data: { node, display, role } }: NodeProps<CardNode>): ReactNode {
  const isDragging = useConnection(({ inProgress }) => inProgress);
  const title = node.detail ? `${node.name}\n${node.detail}` : node.name;
  const props = { className: `node ${display.state}`, title, draggable: false };
  const content = (
    <>
      <span className="row">
        <strong>{node.name}</strong>
        {role && <small>{role}</small>}
      </span>
      <span className="detail" style={{ WebkitLineClamp: detailLines(node) }}>
        <KindBadge node={node} /> {node.detail}
      </span>
      {display.note && <small>{display.note}</small>}
      {display.warnings?.map(({ text, tone }) => (
        <small key={tone} className={tone}>
          {text}
        </small>
      ))}
    </>
  );
  return (
    <>
      {display.address ? <Link {...props} to={display.address} children={content} /> : <div {...props}>{content}</div>}
      <Handle type="target" position={Position.Top} isConnectable={isDragging} />
      <Handle type="source" position={Position.Bottom} isConnectable={display.hasOutlet ?? false} />
    </>
  );
}

export function Marker({ data: { text } }: NodeProps<MarkerNode>): ReactNode {
  return (
    <div className="marker">
      <Handle type="target" position={Position.Top} isConnectable={false} />
      {text}
      <Handle type="source" position={Position.Bottom} isConnectable={false} />
    </div>
  );
}

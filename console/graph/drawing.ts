// What is drawn for a workflow, before anything has a place: a box for each node, some markers, and the arrows.
import type { Workflow, WorkflowNode } from '../../shared/client/index.ts';

export interface Size {
  width: number;
  height: number;
}

export interface Box extends Size {
  /** A node's key, or an id that no node has. */
  id: string;
  /** A marker is no node. It says where branches meet again, or where a run goes when its browser is lost. */
  marker?: { text: string; joinOf?: string };
}

export interface Arrow {
  /** The ids of the boxes at its ends. */
  source: string;
  target: string;
  /** The keys of the nodes that it leads between. A `join` arrow leads from a branch's last node to its fan-out. */
  from: string;
  to: string;
  kind: string;
  label: string;
}

export interface Drawing {
  /** The first is where a reader begins. */
  boxes: Box[];
  arrows: Arrow[];
}

const markerSize = { width: 176, height: 28 };
const maxLabelLength = 26;

/** The nodes that go on only once some paths have ended: the edges that start those paths, and the marker's text. */
const joins: Partial<Record<string, { after: string; text: string }>> = {
  parallel: { after: 'branch', text: 'after all branches' },
  each: { after: 'branch', text: 'after all branches' },
  batch: { after: 'flow', text: 'after all items' },
};
const nextLabels: Partial<Record<string, string>> = { condition: 'then', loop: 'after the last', call: 'afterwards' };

// The key of a node has no line break.
const joinId = (key: string): string => `\njoin ${key}`;
const lossId = '\nlost';

const isAfterJoin = ({ kind }: { kind: string }): boolean => kind === 'next' || kind === 'error';
const hasJoin = ({ type, edges }: WorkflowNode): boolean => type in joins && edges.some(isAfterJoin);

export function drawingOf(graph: Workflow['graph'], sizeOf: (node: WorkflowNode) => Size): Drawing {
  const { nodes, start, onBrowserLost } = graph;
  const byKey = new Map(nodes.map((node) => [node.key, node]));
  const boxes: Box[] = [];
  const arrows: Arrow[] = [];
  for (const node of nodes.toSorted((a, b) => Number(b.key === start) - Number(a.key === start))) {
    const { key, type } = node;
    boxes.push({ id: key, ...sizeOf(node) });
    for (const edge of node.edges.filter(({ to }) => byKey.has(to))) {
      const source = hasJoin(node) && isAfterJoin(edge) ? joinId(key) : key;
      arrows.push({ source, target: edge.to, from: key, to: edge.to, kind: edge.kind, label: labelOf(type, edge) });
    }
    if (!hasJoin(node)) continue;
    boxes.push({ id: joinId(key), ...markerSize, marker: { text: joins[type]?.text ?? '', joinOf: key } });
    for (const end of branchEndsOf(node, byKey)) {
      const source = end !== node && hasJoin(end) ? joinId(end.key) : end.key;
      arrows.push({ source, target: joinId(key), from: end.key, to: key, kind: 'join', label: '' });
    }
  }
  if (onBrowserLost && byKey.has(onBrowserLost)) {
    boxes.push({ id: lossId, ...markerSize, marker: { text: 'if the browser is lost' } });
    arrows.push({ source: lossId, target: onBrowserLost, from: lossId, to: onBrowserLost, kind: 'lost', label: '' });
  }
  return { boxes, arrows };
}

function labelOf(type: string, { kind, label }: WorkflowNode['edges'][number]): string {
  const text = label ?? (kind === 'next' ? (nextLabels[type] ?? '') : kind === 'transition' ? '' : kind);
  return text.length > maxLabelLength ? `${text.slice(0, maxLabelLength - 1)}…` : text;
}

/** The nodes at which a fan-out's branches end. If they share all of those with other paths, it is the fan-out itself. */
function branchEndsOf(fanOut: WorkflowNode, nodes: Map<string, WorkflowNode>): WorkflowNode[] {
  const reachedBy = (edges: WorkflowNode['edges']): Set<WorkflowNode> => {
    const reached = new Set(edges.flatMap(({ to }) => nodes.get(to) ?? []));
    for (const node of reached) {
      const onward = node === fanOut ? [] : node.edges.filter((edge) => !hasJoin(node) || isAfterJoin(edge));
      for (const next of onward.flatMap(({ to }) => nodes.get(to) ?? [])) reached.add(next);
    }
    return reached;
  };
  const afterwards = reachedBy(fanOut.edges.filter(isAfterJoin));
  const inBranches = reachedBy(fanOut.edges.filter(({ kind }) => kind === joins[fanOut.type]?.after));
  const ends = [...inBranches].filter(
    (node) => !afterwards.has(node) && node.edges.every(({ kind }) => kind === 'error'),
  );
  return ends.length > 0 ? ends : [fanOut];
}

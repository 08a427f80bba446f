import { Graph, layout } from '@dagrejs/dagre';
import type { WorkflowNode } from '../../shared/client/index.ts';

export const nodeSize = { width: 248, height: 68 };
const maxLabelLength = 26;

export interface Point {
  x: number;
  y: number;
}

export interface PlacedEdge {
  from: string;
  to: string;
  kind: string;
  label: string;
  points: Point[];
  labelAt: Point;
}

export interface Layout {
  /** Maps each node's key to its centre. */
  centres: Map<string, Point>;
  edges: PlacedEdge[];
  width: number;
  height: number;
}

export function layOut(nodes: WorkflowNode[]): Layout {
  // Dagre gets generated ids, because a key such as `constructor` would break its lookups.
  const ids = new Map(nodes.map(({ key }, index) => [key, `n${index}`]));
  const idOf = (key: string): string => ids.get(key) ?? '';
  const graph = new Graph({ multigraph: true }).setGraph({
    nodesep: 36,
    ranksep: 44,
    edgesep: 18,
    marginx: 24,
    marginy: 24,
    ranker: 'tight-tree',
  });
  for (const { key } of nodes) graph.setNode(idOf(key), { ...nodeSize });

  const edges = nodes.flatMap(({ key: from, edges }) =>
    edges.map(({ to, kind, label = ['transition', 'next'].includes(kind) ? '' : kind }) => ({
      from,
      to,
      kind,
      label: label.length > maxLabelLength ? `${label.slice(0, maxLabelLength - 1)}…` : label,
    })),
  );
  edges.forEach(({ from, to, kind, label }, index) => {
    graph.setEdge(
      idOf(from),
      idOf(to),
      // An edge whose label has no size is left out of the graph's bounds.
      {
        width: label ? 6.4 * label.length + 12 : 1,
        height: label ? 18 : 1,
        labelpos: 'c',
        weight: kind === 'error' ? 1 : 3,
      },
      String(index),
    );
  });
  layout(graph);

  const centres = new Map(nodes.map(({ key }) => [key, graph.node(idOf(key))]));
  const placed = edges.map((edge, index) => {
    const { points, x = 0, y = 0 } = graph.edge(idOf(edge.from), idOf(edge.to), String(index));
    const centre = centres.get(edge.from);
    return { ...edge, ...(edge.from === edge.to && centre ? loopAt(centre, x) : { points, labelAt: { x, y } }) };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { centres, edges: placed, width, height };
}

/** Draws a node's edge to itself on its right side, in the space that the layout left for the label. */
function loopAt({ x, y }: Point, labelX: number): { points: Point[]; labelAt: Point } {
  const side = x + nodeSize.width / 2;
  const far = Math.max(labelX, side + 44);
  return {
    points: [
      // The loop attaches near the middle, since other edges meet the node at its corners.
      { x: side, y: y - 14 },
      { x: far, y: y - 34 },
      { x: far, y: y + 26 },
      { x: side, y: y + 6 },
    ],
    labelAt: { x: far, y: y - 4 },
  };
}

/** Returns a smooth SVG path from the first point to the last, with the others as control points. */
export function curveThrough([first = { x: 0, y: 0 }, ...rest]: Point[]): string {
  const curves = rest.map((point, index) => {
    const next = rest[index + 1];
    return next
      ? `Q${point.x} ${point.y} ${(point.x + next.x) / 2} ${(point.y + next.y) / 2}`
      : `L${point.x} ${point.y}`;
  });
  return `M${first.x} ${first.y}${curves.join('')}`;
}

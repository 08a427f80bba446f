// Lays a drawing out from top to bottom, with alternatives side by side.
import { Graph, layout } from '@dagrejs/dagre';
import type { Drawing } from './drawing.ts';
import { labelSize, type Layout, type PlacedBox, type Point } from './geometry.ts';

export function layOutInLayers({ boxes, arrows }: Drawing): Layout {
  // Dagre gets generated ids, because a key such as `constructor` would break its lookups.
  const ids = new Map(boxes.map(({ id }, index) => [id, `n${index}`]));
  const idOf = (id: string): string => ids.get(id) ?? '';
  const graph = new Graph({ multigraph: true }).setGraph({
    nodesep: 24,
    ranksep: 32,
    edgesep: 18,
    marginx: 16,
    marginy: 16,
    ranker: 'tight-tree',
  });
  for (const { id, width, height } of boxes) graph.setNode(idOf(id), { width, height });
  arrows.forEach(({ source, target, kind, label }, index) => {
    // An edge whose label has no size is left out of the graph's bounds.
    const size = label ? labelSize(label) : { width: 1, height: 1 };
    const settings = { ...size, labelpos: 'c', weight: kind === 'error' ? 1 : 3 };
    graph.setEdge(idOf(source), idOf(target), settings, String(index));
  });
  layout(graph);

  const placed = new Map(
    boxes.map((box) => {
      const { x, y } = graph.node(idOf(box.id));
      return [box.id, { ...box, x: x - box.width / 2, y: y - box.height / 2 }];
    }),
  );
  const edges = arrows.map((arrow, index) => {
    const { points, x = 0, y = 0 } = graph.edge(idOf(arrow.source), idOf(arrow.target), String(index));
    const looping = arrow.source === arrow.target && placed.get(arrow.source);
    return { ...arrow, ...(looping ? loopAt(looping, x) : { points, labelAt: { x, y } }) };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { boxes: placed, edges, width, height };
}

/** Draws a node's edge to itself on its right side, in the space that the layout left for the label. */
function loopAt(box: PlacedBox, labelX: number): { points: Point[]; labelAt: Point } {
  const [side, y] = [box.x + box.width, box.y + box.height / 2];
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

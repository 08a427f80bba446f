// Lays a drawing out in one column, as an indented outline. That stays legible where layers would be too wide.
import type { Arrow, Box, Drawing } from './drawing.ts';
import { labelSize, withTightCorners, type Layout, type PlacedBox, type PlacedEdge, type Point } from './geometry.ts';

const [margin, indent, stem, gap, laneWidth, lineHeight] = [12, 34, 14, 18, 14, 22];
/** A path of more boxes than this goes on below its parent, so that a long workflow does not drift to the right. */
const longPath = 8;

interface Entry {
  box: Box;
  /** The arrow by which the outline reaches it. */
  arrow?: Arrow;
  children: Entry[];
  /** Its arrows to boxes that are listed elsewhere. They run in lanes on the right. */
  others: Arrow[];
}

interface Row extends Entry {
  depth: number;
}

export function layOutAsOutline(drawing: Drawing, available: number): Layout {
  const rows = treesOf(drawing).flatMap((tree) => rowsOf(tree, 0));
  const lanes = lanesOf(rows);
  const lanesWidth = lanes.size > 0 ? (Math.max(...lanes.values()) + 2) * laneWidth : 0;
  const needed = Math.max(0, ...rows.map(({ box, depth }) => depth * indent + box.width));
  const right = Math.max(margin + needed, available - margin - lanesWidth);

  const boxes = new Map<string, PlacedBox>();
  let y = margin;
  for (const { box, arrow, others, depth } of rows) {
    if (boxes.size > 0) y += gap + (arrow?.label ? lineHeight - 8 : 0);
    const x = margin + depth * indent;
    boxes.set(box.id, { ...box, x, y, width: box.marker ? box.width : right - x });
    y += box.height + others.length * lineHeight;
  }

  const edgeAlong = (arrow: Arrow, route: (source: PlacedBox, target: PlacedBox) => [Point[], Point]): PlacedEdge[] => {
    const [source, target] = [boxes.get(arrow.source), boxes.get(arrow.target)];
    if (!source || !target) return [];
    const [points, labelAt] = route(source, target);
    return [{ ...arrow, points: withTightCorners(points), labelAt }];
  };
  const edges = rows.flatMap(({ arrow, others }) => [
    ...(arrow ? edgeAlong(arrow, (source, target) => downTo(source, target, arrow.label)) : []),
    ...others.flatMap((other, line) => {
      const laneX = right + ((lanes.get(other.target) ?? 0) + 2) * laneWidth;
      return edgeAlong(other, (source, target) => byLane(source, target, other.label, line, laneX));
    }),
  ]);
  return { boxes, edges, width: right + lanesWidth + margin, height: y + 2 * margin };
}

/** Lists each box once, below the first that leads to it. A join comes last below its fan-out. */
function treesOf({ boxes, arrows }: Drawing): Entry[] {
  const unlisted = new Map(boxes.map((box) => [box.id, box]));
  const toJoins = boxes.flatMap(({ id, marker: { joinOf: key } = {} }) =>
    key === undefined ? [] : [{ source: key, target: id, from: key, to: key, kind: 'join', label: '' }],
  );
  const leaving = Map.groupBy([...arrows.filter(({ kind }) => kind !== 'join'), ...toJoins], ({ source }) => source);
  const list = (box: Box, arrow?: Arrow): Entry => {
    const own: [Box, Arrow][] = [];
    const others: Arrow[] = [];
    for (const each of leaving.get(box.id) ?? []) {
      const target = unlisted.get(each.target);
      if (target) own.push([target, each]);
      else others.push(each);
      unlisted.delete(each.target);
    }
    return { box, arrow, others, children: own.map((child) => list(...child)) };
  };
  return boxes.flatMap((box) => (unlisted.delete(box.id) ? [list(box)] : []));
}

function sizeOf({ children }: Entry): number {
  return children.reduce((sum, child) => sum + sizeOf(child), 1);
}

/** Alternatives are indented. What simply comes next is not. */
function rowsOf(entry: Entry, depth: number): Row[] {
  const { children } = entry;
  const next =
    children.find(({ arrow }) => arrow?.kind === 'join') ??
    (children.length === 1 ? children[0] : children.findLast((child) => sizeOf(child) > longPath));
  const indented = children.filter((child) => child !== next).flatMap((child) => rowsOf(child, depth + 1));
  return [{ ...entry, depth }, ...indented, ...(next ? rowsOf(next, depth) : [])];
}

/** Gives a lane to each target of the other arrows. Those that never pass the same row share one. */
function lanesOf(rows: Row[]): Map<string, number> {
  const indexes = new Map(rows.map(({ box }, index) => [box.id, index]));
  const byTarget = Map.groupBy(
    rows.flatMap(({ others }) => others),
    ({ target }) => target,
  );
  const spans = [...byTarget].map(([target, arrows]) => {
    const passed = [target, ...arrows.map(({ source }) => source)].map((id) => indexes.get(id) ?? 0);
    return { target, first: Math.min(...passed), last: Math.max(...passed) };
  });
  const busyUntil: number[] = [];
  const lanes = new Map<string, number>();
  for (const { target, first, last } of spans.sort((a, b) => a.first - b.first)) {
    const free = busyUntil.findIndex((until) => until < first);
    const lane = free < 0 ? busyUntil.length : free;
    busyUntil[lane] = last;
    lanes.set(target, lane);
  }
  return lanes;
}

/** Leads into the top of a box in line with its parent, and into the side of an indented one. */
function downTo(source: PlacedBox, target: PlacedBox, label: string): [Point[], Point] {
  const [x, y] = [source.x + stem, target.y + Math.min(target.height / 2, 22)];
  const end =
    target.x === source.x
      ? [{ x, y: target.y }]
      : [
          { x, y },
          { x: target.x, y },
        ];
  const labelAt = { x: Math.max(target.x, x + 10) + labelSize(label).width / 2, y: target.y - lineHeight / 2 - 1 };
  return [[{ x, y: source.y + source.height }, ...end], labelAt];
}

/** Leaves by the bottom of a box, where each such arrow has a line for its label. */
function byLane(source: PlacedBox, target: PlacedBox, label: string, line: number, laneX: number): [Point[], Point] {
  const [x, bottom] = [source.x + source.width - stem, source.y + source.height];
  const [y, endY] = [bottom + (line + 0.6) * lineHeight, target.y + target.height / 2];
  const points = [
    { x, y: bottom },
    { x, y },
    { x: laneX, y },
    { x: laneX, y: endY },
    { x: target.x + target.width, y: endY },
  ];
  return [points, { x: x - 4 - labelSize(label).width / 2, y }];
}

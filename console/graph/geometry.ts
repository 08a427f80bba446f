import type { Arrow, Box, Size } from './drawing.ts';

export interface Point {
  x: number;
  y: number;
}

/** The point is its top left corner. */
export type PlacedBox = Box & Point;

export interface PlacedEdge extends Arrow {
  points: Point[];
  labelAt: Point;
}

export interface Layout extends Size {
  boxes: Map<string, PlacedBox>;
  edges: PlacedEdge[];
}

export function labelSize(label: string): Size {
  return { width: 7 * label.length + 12, height: 20 };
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

/** Adds a point on each side of each corner, so that `curveThrough` draws straight lines with tight bends. */
export function withTightCorners(points: Point[]): Point[] {
  const toward = (from: Point, to: Point): Point => {
    const share = Math.min(12 / Math.hypot(to.x - from.x, to.y - from.y), 0.5);
    return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
  };
  return points.flatMap((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    return before && after ? [toward(point, before), point, toward(point, after)] : [point];
  });
}

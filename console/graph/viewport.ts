// Which layout a frame gets, and which part of it is in view.
import type { Viewport } from '@xyflow/react';
import type { Drawing, Size } from './drawing.ts';
import type { Layout, PlacedBox } from './geometry.ts';
import { layOutInLayers } from './layers.ts';
import { layOutAsOutline } from './outline.ts';

/** At this zoom the smallest text is 11 pixels high. No graph opens at less. */
const legibleZoom = 0.85;
/** A frame grows to show its whole graph, up to this height. A taller graph opens partly out of view. */
const maxFrameHeight = 2000;
const maxOutlineWidth = 520;
/** The zoom buttons are above the graph. */
const top = 32;

export function layOut(drawing: Drawing, frameWidth: number): Layout {
  const available = frameWidth / legibleZoom;
  const layers = layOutInLayers(drawing);
  if (layers.width <= available) return layers;
  const outline = layOutAsOutline(drawing, Math.min(available, maxOutlineWidth));
  return outline.width < layers.width ? outline : layers;
}

/** Undefined if the graph is too tall to be shown whole. */
export function frameHeightFor({ height }: Layout): number | undefined {
  const needed = Math.ceil(height * legibleZoom) + top + 2;
  return needed <= maxFrameHeight ? needed : undefined;
}

export function isLegibleWhole(layout: Layout, frame: Size): boolean {
  return wholeZoom(layout, frame) > legibleZoom - 0.001;
}

export function wholeView(layout: Layout, frame: Size): Viewport {
  return viewAt(layout, frame, wholeZoom(layout, frame));
}

export function openingView(layout: Layout, frame: Size, target: PlacedBox | undefined): Viewport {
  return viewAt(layout, frame, Math.max(wholeZoom(layout, frame), legibleZoom), target);
}

/** Centres the graph if it fits. Otherwise it centres the target, as far as the graph's edges allow. */
export function viewAt(layout: Layout, frame: Size, zoom: number, target?: PlacedBox): Viewport {
  const { x = 0, y = 0, width = 0, height = 0 } = target ?? {};
  const offset = (extent: number, available: number, at: number): number =>
    extent * zoom <= available
      ? (available - extent * zoom) / 2
      : Math.min(0, Math.max(available / 2 - at * zoom, available - extent * zoom));
  return {
    x: offset(layout.width, frame.width, x + width / 2),
    y: top + offset(layout.height, frame.height - top, y + height / 2),
    zoom,
  };
}

export function isInView(box: PlacedBox, frame: Size, { x, y, zoom }: Viewport): boolean {
  const [atX, atY] = [(box.x + box.width / 2) * zoom + x, (box.y + box.height / 2) * zoom + y];
  return atX > 40 && atX < frame.width - 40 && atY > 40 && atY < frame.height - 40;
}

function wholeZoom(layout: Layout, frame: Size): number {
  return Math.min(frame.width / layout.width, (frame.height - top) / layout.height, 1);
}

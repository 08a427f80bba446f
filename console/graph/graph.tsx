import {
  Background,
  BaseEdge,
  ControlButton,
  Controls,
  MarkerType,
  Position,
  ReactFlow,
  type Edge,
  type EdgeProps,
  type ReactFlowInstance,
} from '@xyflow/react';
import { useEffect, useMemo, useState, type ReactNode } from 'react';
import type { Workflow, WorkflowNode } from '../../shared/client/index.ts';
import { drawingOf, type Size } from './drawing.ts';
import { curveThrough, type PlacedBox, type PlacedEdge } from './geometry.ts';
import { cardSize, Marker, NodeCard, type CardNode, type MarkerNode, type NodeDisplay } from './node-card.tsx';
import { frameHeightFor, isInView, isLegibleWhole, layOut, openingView, viewAt, wholeView } from './viewport.ts';

type RoutedEdge = Edge<{ placed: PlacedEdge }>;

interface GraphProps {
  workflow: Workflow;
  displayOf: (node: WorkflowNode) => NodeDisplay;
  /** Says whether a run has followed this edge. */
  wasTaken?: (edge: PlacedEdge) => boolean;
  /** The graph pans to keep this node visible. */
  focus: string | undefined;
  /** Is called when an edge has been dragged from a node with an outlet to another node. */
  onConnect?: ((from: string, to: string) => void) | undefined;
}

const [nodeTypes, edgeTypes] = [{ card: NodeCard, marker: Marker }, { routed: RoutedEdgePath }];
const touchScreen = matchMedia('(pointer: coarse)');

export function WorkflowGraph({ workflow: { graph }, displayOf, wasTaken, focus, onConnect }: GraphProps): ReactNode {
  const [frameRef, frame] = useSize();
  const [flow, setFlow] = useState<ReactFlowInstance<CardNode | MarkerNode, RoutedEdge>>();
  /** The viewer has panned or zoomed, so a change of the frame or the graph leaves the view alone. */
  const [isMoved, setMoved] = useState(false);

  const cards = new Map(
    graph.nodes.map((node) => {
      const role = node.key === graph.start ? 'start' : node.key === graph.finally ? 'finally' : undefined;
      return [node.key, { node, role, display: displayOf(node) }];
    }),
  );
  const drawing = drawingOf(graph, (node) => cardSize(node, cards.get(node.key)?.display));
  const [shape, width] = [JSON.stringify(drawing), frame?.width];
  // eslint-disable-next-line react-hooks/exhaustive-deps -- The same drawing needs no new layout.
  const layout = useMemo(() => (width ? layOut(drawing, width) : undefined), [shape, width]);
  const target = layout?.boxes.get(focus ?? graph.start ?? '');
  const isWhole = !isMoved && !!layout && !!frame && isLegibleWhole(layout, frame);

  useEffect(() => {
    if (flow && layout && frame && !isMoved) void flow.setViewport(openingView(layout, frame, target));
    // eslint-disable-next-line react-hooks/exhaustive-deps -- A new target moves the view only if it is out of sight.
  }, [flow, layout, frame, isMoved]);
  useEffect(() => {
    if (!flow || !layout || !frame || !target || isWhole) return;
    const shown = flow.getViewport();
    if (!isInView(target, frame, shown)) void flow.setViewport(viewAt(layout, frame, shown.zoom, target));
    // eslint-disable-next-line react-hooks/exhaustive-deps -- Only a new target may undo the viewer's panning.
  }, [target?.id]);
  const showWhole = (): void => {
    if (!layout || !frame) return;
    setMoved(!isLegibleWhole(layout, frame));
    void flow?.setViewport(wholeView(layout, frame));
  };

  const nodes = [...(layout?.boxes.values() ?? [])].map((box): CardNode | MarkerNode => {
    const data = cards.get(box.id);
    return data
      ? { ...placeOf(box), type: 'card', data }
      : { ...placeOf(box), type: 'marker', selectable: false, data: { text: box.marker?.text ?? '' } };
  });
  const edges = (layout?.edges ?? []).map((edge, index) => routedEdge(edge, index, wasTaken?.(edge)));
  return (
    <div
      className={`graph ${isWhole ? 'whole' : ''}`}
      ref={frameRef}
      style={{ minHeight: layout && frameHeightFor(layout) }}
    >
      <ReactFlow
        aria-label="The graph"
        {...{ nodes, edges, nodeTypes, edgeTypes }}
        onInit={setFlow}
        onMove={(event) => event && setMoved(true)}
        minZoom={0.01}
        maxZoom={1.5}
        onlyRenderVisibleElements={nodes.length > 40}
        nodesDraggable={false}
        nodesConnectable={onConnect !== undefined}
        connectOnClick={false}
        onConnect={({ source, target: to }) => onConnect?.(source, to)}
        nodesFocusable={false}
        edgesFocusable={false}
        zoomOnScroll={false}
        preventScrolling={false}
        // A finger must be able to scroll past a graph that fills the screen.
        panOnDrag={!(isWhole && touchScreen.matches)}
      >
        <Background gap={20} />
        <Controls
          position="top-right"
          orientation="horizontal"
          showInteractive={false}
          showFitView={false}
          onZoomIn={() => setMoved(true)}
          onZoomOut={() => setMoved(true)}
        >
          {/* The library's own button leaves out the edges and their labels. */}
          <ControlButton
            className="react-flow__controls-fitview"
            title="Fit View"
            aria-label="Fit View"
            onClick={showWhole}
          >
            <svg viewBox="0 0 12 12" aria-hidden>
              <path d="M0 0h4v1.5H1.5V4H0zM8 0h4v4h-1.5V1.5H8zM0 8h1.5v2.5H4V12H0zM10.5 8H12v4H8v-1.5h2.5z" />
            </svg>
          </ControlButton>
        </Controls>
      </ReactFlow>
    </div>
  );
}

/** The size is undefined until the element is shown. */
function useSize(): [(element: HTMLElement | null) => void, Size | undefined] {
  const [element, setElement] = useState<HTMLElement | null>(null);
  const [size, setSize] = useState<Size>();
  useEffect(() => {
    if (!element) return undefined;
    const observer = new ResizeObserver(() => {
      if (element.clientWidth > 0) setSize({ width: element.clientWidth, height: element.clientHeight });
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [element]);
  return [setElement, size];
}

function placeOf({ id, x, y, width, height }: PlacedBox): Pick<CardNode, 'id' | 'position' | 'handles'> & Size {
  const handles = [
    { type: 'target' as const, position: Position.Top, x: width / 2, y: 0 },
    { type: 'source' as const, position: Position.Bottom, x: width / 2, y: height },
  ];
  return { id, width, height, handles, position: { x, y } };
}

function routedEdge(edge: PlacedEdge, index: number, isTaken: boolean | undefined): RoutedEdge {
  const tone = edge.kind === 'error' ? 'error' : isTaken ? 'taken' : 'plain';
  return {
    id: String(index),
    type: 'routed',
    source: edge.source,
    target: edge.target,
    data: { placed: edge },
    className: `${tone} kind-${edge.kind} ${isTaken === undefined ? '' : isTaken ? 'walked' : 'idle'}`,
    markerEnd: {
      type: MarkerType.ArrowClosed,
      color: `var(--edge-${tone})`,
      markerUnits: 'userSpaceOnUse',
      width: 22,
      height: 22,
    },
  };
}

function RoutedEdgePath({ data, markerEnd }: EdgeProps<RoutedEdge>): ReactNode {
  const { points = [], label, labelAt } = data?.placed ?? {};
  return (
    <BaseEdge
      path={curveThrough(points)}
      markerEnd={markerEnd}
      label={label}
      labelX={labelAt?.x}
      labelY={labelAt?.y}
      labelBgPadding={[5, 2]}
      labelBgBorderRadius={4}
      interactionWidth={0}
    />
  );
}

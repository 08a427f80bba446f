import {
  Background,
  BaseEdge,
  Controls,
  MarkerType,
  Position,
  ReactFlow,
  type Edge,
  type EdgeProps,
  type ReactFlowInstance,
} from '@xyflow/react';
import { useEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import type { Workflow, WorkflowNode } from '../../shared/client/index.ts';
import { curveThrough, layOut, nodeSize, type PlacedEdge } from './layout.ts';
import { NodeCard, type CardNode, type NodeDisplay } from './node-card.tsx';

type RoutedEdge = Edge<{ placed: PlacedEdge }>;

interface GraphProps {
  workflow: Workflow;
  displayOf: (node: WorkflowNode) => NodeDisplay;
  /** Says whether a run has followed this edge. */
  wasTaken?: (edge: PlacedEdge) => boolean;
  /** The graph pans to keep this node visible. */
  focus: string | undefined;
}

/** Names are unreadable below this zoom, so a larger graph opens partly out of view. */
const minInitialZoom = 0.62;
const handles = [
  { type: 'target' as const, position: Position.Top, x: nodeSize.width / 2, y: 0 },
  { type: 'source' as const, position: Position.Bottom, x: nodeSize.width / 2, y: nodeSize.height },
];
const [nodeTypes, edgeTypes] = [{ card: NodeCard }, { routed: RoutedEdgePath }];

export function WorkflowGraph({ workflow: { graph, version }, displayOf, wasTaken, focus }: GraphProps): ReactNode {
  // eslint-disable-next-line react-hooks/exhaustive-deps -- Reloading the same version needs no new layout.
  const { centres, edges: placed, width, height } = useMemo(() => layOut(graph.nodes), [version]);
  const frame = useRef<HTMLDivElement>(null);
  const [flow, setFlow] = useState<ReactFlowInstance<CardNode, RoutedEdge>>();
  const hasViewport = useRef(false);
  const target = centres.get(focus ?? graph.start ?? '');

  useEffect(() => {
    const { clientWidth = 0, clientHeight = 0 } = frame.current ?? {};
    if (!flow || clientWidth === 0) return;
    const { x, y, zoom: shown } = flow.getViewport();
    const zoom = hasViewport.current
      ? shown
      : Math.max(Math.min(clientWidth / width, clientHeight / height, 1), minInitialZoom);
    const isVisible = (at: number, offset: number, available: number): boolean =>
      at * zoom + offset > 40 && at * zoom + offset < available - 40;
    const isTargetVisible = !target || (isVisible(target.x, x, clientWidth) && isVisible(target.y, y, clientHeight));
    if (hasViewport.current && isTargetVisible) return;
    const offset = (extent: number, available: number, at = 0): number =>
      extent * zoom <= available
        ? (available - extent * zoom) / 2
        : Math.min(0, Math.max(available / 2 - at * zoom, available - extent * zoom));
    void flow.setViewport({
      x: offset(width, clientWidth, target?.x),
      y: offset(height, clientHeight, target?.y),
      zoom,
    });
    hasViewport.current = true;
  }, [flow, target, width, height]);

  const nodes = graph.nodes.map((node): CardNode => {
    const { x = 0, y = 0 } = centres.get(node.key) ?? {};
    const role = node.key === graph.start ? 'start' : node.key === graph.finally ? 'finally' : undefined;
    return {
      id: node.key,
      type: 'card',
      ...nodeSize,
      handles,
      position: { x: x - nodeSize.width / 2, y: y - nodeSize.height / 2 },
      data: { node, role, display: displayOf(node) },
    };
  });
  const edges = placed.map((edge, index): RoutedEdge => {
    const isTaken = wasTaken?.(edge);
    const tone = edge.kind === 'error' ? 'error' : isTaken ? 'taken' : 'plain';
    return {
      id: String(index),
      type: 'routed',
      source: edge.from,
      target: edge.to,
      data: { placed: edge },
      className: `${tone} ${isTaken === undefined ? '' : isTaken ? 'walked' : 'idle'}`,
      markerEnd: {
        type: MarkerType.ArrowClosed,
        color: `var(--edge-${tone})`,
        markerUnits: 'userSpaceOnUse',
        width: 22,
        height: 22,
      },
    };
  });

  return (
    <div className="graph" ref={frame}>
      <ReactFlow
        aria-label="The graph"
        {...{ nodes, edges, nodeTypes, edgeTypes }}
        onInit={setFlow}
        minZoom={0.05}
        maxZoom={1.5}
        onlyRenderVisibleElements={nodes.length > 40}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        zoomOnScroll={false}
        preventScrolling={false}
      >
        <Background gap={20} />
        <Controls showInteractive={false} position="top-left" />
      </ReactFlow>
    </div>
  );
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

// The package's own declarations import without extensions, which Node's resolution does not follow.
declare module '@dagrejs/dagre' {
  export class Graph {
    constructor(options: { multigraph: boolean });
    setGraph(settings: object): this;
    setNode(id: string, size: object): this;
    setEdge(from: string, to: string, settings: object, name: string): this;
    graph(): { width?: number; height?: number };
    node(id: string): { x: number; y: number };
    edge(from: string, to: string, name: string): { points: { x: number; y: number }[]; x?: number; y?: number };
  }
  export function layout(graph: Graph): void;
}

/** The files of a Keen project. A flow maps ids to `{ next_1, next_2, error, wait, ...settings }`. */
export function keenFiles(flows, extension) {
  const handles = { next_1: 'next', next_2: 'out', error: 'error', wait: 'wait' };
  const split = (node, isEdge) => Object.entries(node).filter(([key]) => key in handles === isEdge);
  const dataOf = (node) => ({ settings: Object.fromEntries(split(node, false)) });
  const handleOf = (id, outlet) => (id.startsWith('condition') ? { next_1: 'true', next_2: 'false' } : handles)[outlet];
  const shapes = {
    json: (nodes) =>
      Object.fromEntries(
        nodes.map(([id, node]) => [id, { ...Object.fromEntries(split(node, true)), data: dataOf(node) }]),
      ),
    flow: (nodes) => ({
      nodes: nodes.map(([id, node]) => ({ id, position: { x: 0, y: 0 }, data: dataOf(node) })),
      edges: nodes.flatMap(([source, node]) =>
        split(node, true).flatMap(([outlet, targets]) =>
          targets.map((target) => ({ source, sourceHandle: handleOf(source, outlet), target })),
        ),
      ),
    }),
  };
  return Object.fromEntries(
    Object.entries(flows).map(([name, flow]) => [
      `src/flows/${name}.${extension}`,
      JSON.stringify(shapes[extension](Object.entries(flow)), null, 2),
    ]),
  );
}

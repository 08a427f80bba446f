/** The files of a Keen project. A flow maps ids to `{ next_1, next_2, error, summary, wait, ...settings }`. */
export function keenFiles(flows, extension) {
  const handles = { next_1: 'next', next_2: 'out', error: 'error', summary: 'summary', wait: 'wait' };
  const split = (node, isEdge) => Object.entries(node).filter(([key]) => key in handles === isEdge);
  const dataOf = (node) => ({ settings: Object.fromEntries(split(node, false)) });
  const handleOf = (id, outlet) => (id.startsWith('condition') ? { next_1: 'true', next_2: 'false' } : handles)[outlet];
  const shapes = {
    json: (nodes) =>
      Object.fromEntries(
        nodes.map(([id, node]) => [id, { ...Object.fromEntries(split(node, true)), data: dataOf(node) }]),
      ),
    js: (nodes) => shapes.json(nodes),
    flow: (nodes) => ({
      nodes: nodes.map(([id, node]) => ({ id, position: { x: 0, y: 0 }, data: dataOf(node) })),
      edges: nodes.flatMap(([source, node]) =>
        split(node, true).flatMap(([outlet, targets]) =>
          targets.map((target) => ({ source, sourceHandle: handleOf(source, outlet), target })),
        ),
      ),
    }),
  };
  const written = (json) => (extension === 'js' ? `export default ${json};\n` : json);
  return Object.fromEntries(
    Object.entries(flows).map(([name, flow]) => [
      `src/flows/${name}.${extension}`,
      written(JSON.stringify(shapes[extension](Object.entries(flow)), null, 2)),
    ]),
  );
}

export const start = (next) => ({ label: 'Start', next_1: [next] });

/** An agentNode with one system prompt. */
export const agent = (agentId, content, more = {}) => ({ agentId, prompts: [{ role: 'system', content }], ...more });

/** The settings of an agentNode that only helps another. */
export const helper = {
  specialRules: [{ type: 'skip-internal-database-interactions' }, { type: 'skip-internal-tooling' }],
};

/** What a model writes to call one of a Keen project's tools. */
export const systemCall = (tool, context = '') =>
  `One moment.\n<SYSTEM CALL>\n!*tool\n${tool}\n!*context ${context}\n</SYSTEM CALL>`;

import { stringify } from 'yaml';

/**
 * The files of a workflow. A node's `run` becomes its script: a function, which can use nothing from around it, or
 * the text of a whole file.
 */
export function workflowFiles({ nodes, files = {}, ...fields }) {
  const scripts = {};
  const written = Object.entries(nodes).map(([key, { run, ...node }]) => {
    if (!run) return [key, node];
    scripts[`shared/${key}/script.js`] = typeof run === 'function' ? `module.exports = ${run};` : run;
    return [key, { script: 'script.js', ...node }];
  });
  return { 'workflow.yaml': stringify({ ...fields, nodes: Object.fromEntries(written) }), ...scripts, ...files };
}

export function bundleOf(files) {
  return { name: 'test', files: new Map(Object.entries(files).map(([file, content]) => [file, Buffer.from(content)])) };
}

/** An input schema with these names, of any type. */
export function taking(...names) {
  return { type: 'object', properties: Object.fromEntries(names.map((name) => [name, {}])) };
}

export const to = (...targets) => targets.map((target) => ({ to: target }));
export const output = { type: 'output' };
export const pathOf = (record) => record.steps.map(({ node }) => node);

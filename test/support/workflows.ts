import { stringify } from 'yaml';

/** Every workflow then runs in a remote browser, which is not launched, moved or measured. */
export const isRemoteSoak = 'STEPWRIGHT_BROWSER_SOAK' in process.env;

/**
 * The files of a workflow. A node's `run` becomes its script: a function, which can use nothing from around it, or
 * the text of a whole file. Its `exec` becomes a flow script in the same way, and a function can use the names below.
 */
export function workflowFiles({ nodes = {}, files = {}, ...fields }) {
  const scripts = {};
  if (isRemoteSoak) fields.browser = { use: 'soak', ...fields.browser };
  const written = Object.entries(nodes).map(([key, { run, exec, ...node }]) => {
    if (exec) {
      scripts[`src/scripts/${key}.js`] =
        typeof exec === 'function' ? `${importsFor(String(exec))}export const exec = ${exec};` : exec;
      return [key, { type: 'script', script: `${key}.js`, ...node }];
    }
    if (!run) return [key, node];
    scripts[`shared/${key}/script.js`] = typeof run === 'function' ? `module.exports = ${run};` : run;
    return [key, { script: 'script.js', ...node }];
  });
  return {
    ...(written.length > 0 && { 'workflow.yaml': stringify({ ...fields, nodes: Object.fromEntries(written) }) }),
    ...scripts,
    ...files,
  };
}

function importsFor(source) {
  const modules = {
    Session: 'session',
    Chat: 'chat',
    Log: 'log',
    Agent: 'agent',
    Tools: 'tools',
    Http: 'http',
    Cookies: 'cookies',
    Dictionary: 'dictionary',
    Files: 'files',
    Tables: 'tables',
    Once: 'once',
    Credentials: 'credentials',
  };
  return Object.entries(modules)
    .filter(([name]) => source.includes(name))
    .map(([name, module]) => `import ${name} from 'system/${module}'; `)
    .join('');
}

/** Nodes that lead one to the next. A function stands for a flow script. */
export function inARow(nodes) {
  const keys = Object.keys(nodes);
  return Object.fromEntries(
    keys.map((key, index) => {
      const node = typeof nodes[key] === 'function' ? { exec: nodes[key] } : nodes[key];
      const next = node.type === 'output' ? undefined : keys[index + 1];
      return [key, { ...(node.run ? { transitions: next && to(next) } : { next }), ...node }];
    }),
  );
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

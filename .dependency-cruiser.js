// The rules for imports. They cover type imports and dynamic imports too.

/** Each list is a stack of layers, lowest first. A folder may import from those before it, and from none after it. */
const layers = {
  shared: [
    'core',
    'contract',
    'tables',
    'workflow',
    'network',
    'storage',
    'credentials',
    'sandbox',
    'playwright',
    'system',
    'browser',
    'agent',
    'engine',
    'runs',
    'authoring',
    'import',
    'api',
    'runtime',
    'client',
    'testing',
  ],
  // Only step/ has the `Flow`, so a node can reach nothing but its context.
  'shared/engine': ['state', 'browser', 'evidence', 'scripts', 'fallback', 'person', 'nodes', 'step'],
};

const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

const upward = Object.entries(layers).flatMap(([parent, folders]) =>
  folders.slice(0, -1).map((folder, index) => {
    const above = `^${parent}/(${folders.slice(index + 1).join('|')})/`;
    return forbid(
      'no-upward-import',
      'Imports point down the layers.',
      { path: `^${parent}/${folder}/` },
      { path: above },
    );
  }),
);

export default {
  forbidden: [
    forbid('no-cycle', 'Move what both files need into a third.', {}, { circular: true }),
    ...upward,
    forbid(
      'unknown-layer',
      'Add the new folder to the layers in this file.',
      { path: '^shared/', pathNot: `^shared/(${layers.shared.join('|')})/` },
      {},
    ),
    forbid(
      'no-entry-point',
      'Code that two entry points need belongs in shared/.',
      { path: '^([^/]+)/' },
      { path: '^(cli|console|functions|infra|scripts|test)/', pathNot: '^$1/' },
    ),
    forbid(
      'client-stands-alone',
      'The client and the console are bundled for browsers, and take only types from the contract.',
      { path: '^(console|shared/client)/', pathNot: 'api-types' },
      { path: '^shared/', pathNot: '^shared/client/', dependencyTypesNot: ['type-only'] },
    ),
    forbid(
      'console-uses-the-api',
      'The console uses the public API alone.',
      { path: '^(console|shared/client)/' },
      { path: '^shared/', pathNot: '^shared/(client|contract)/' },
    ),
    forbid(
      'runtimes-apart',
      'What both runtimes need belongs in shared/runs/ or shared/runtime/.',
      // A local run can deliver its files to a bucket.
      { path: '^shared/runtime/(local|aws)/', pathNot: 'local/delivery' },
      { path: '^shared/runtime/(local|aws)/', pathNot: '^shared/runtime/$1/' },
    ),
  ],
  options: { tsPreCompilationDeps: true, includeOnly: '^(cli|console|functions|infra|scripts|shared|test)/' },
};

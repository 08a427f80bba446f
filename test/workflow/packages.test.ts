import { expect, test } from 'vitest';
import { selectorProblem } from '../../shared/playwright/host/server.ts';
import { readFolder } from '../../shared/workflow/bundle/folder.ts';
import { validateFolder } from '../../shared/workflow/validate/load.ts';
import { user } from '../support/cli.ts';
import { runWorkflow } from '../support/engine.ts';
import { tempFolder } from '../support/folders.ts';
import { taking, workflowFiles } from '../support/workflows.ts';

function problemsOf(files, node = {}) {
  const script = Object.keys(files)
    .find((file) => file.startsWith('shared/main/'))
    .slice('shared/main/'.length);
  const folder = tempFolder({ ...workflowFiles({ nodes: { main: { script, ...node } } }), ...files });
  return validateFolder(folder, { selectorProblem }).problems.map(({ line, message }) => `${line}: ${message}`);
}

test("a package is rejected by name if it needs Node's modules, is missing, is not listed or imports a file outside itself", () => {
  const names = ['fine', 'spawns', 'absent', 'nosy', 'unlisted'];
  expect(
    problemsOf({
      'package.json': JSON.stringify({ dependencies: { fine: '1', spawns: '1', absent: '1', nosy: '1' } }),
      'node_modules/fine/index.js': "throw new Error('Loading must not run this.');",
      'node_modules/spawns/index.js': "require('node:child_process'); require('fs');",
      'node_modules/nosy/index.js': "module.exports = require('../../canary.json');",
      'node_modules/unlisted/index.js': '',
      'canary.json': '"tweet"',
      'shared/main/main.ts': `${names.map((name) => `import '${name}';\n`).join('')}export default async () => {};`,
    }),
  ).toEqual([
    expect.stringMatching(/^2: The package "spawns" needs Node's built-in node:child_process, fs/),
    expect.stringMatching(/^3: The package "absent".*npm install/),
    expect.stringMatching(/^4: The package "nosy" imports \S+canary.json, which is outside/),
    expect.stringMatching(/^5: Cannot find module 'unlisted'.*package.json lists/),
  ]);
});

test.each([
  ['main.ts', 'type A = 1;\n\nconst = 1;', '3: Expected identifier'],
  ['main.js', "import 'fs';\nawait 1;", '2: A page script cannot await outside'],
  ['main.ts', 'type A = 1;\n\nexport default async (page: A) => {};', '3: The node "main" declares inputs'],
  ['main.mjs', "\nimport './gone.js';\nexport default () => {};", "2: Cannot find module './gone.js'"],
])('validation reports the source line of a problem in %s: %j', (name, source, problem) => {
  expect(problemsOf({ [`shared/main/${name}`]: source }, { inputs: taking() })).toEqual([
    expect.stringContaining(problem),
  ]);
});

test('a syntax error in TypeScript fails its script at its line', async () => {
  const folder = tempFolder({
    ...workflowFiles({ captureFailures: false, nodes: { main: { script: 'a.ts' } } }),
    'shared/main/a.ts': '\n\nconst = 1;',
  });
  const { error } = await runWorkflow({ files: Object.fromEntries(readFolder(folder).files) });
  expect(error).toMatchObject({ name: 'SyntaxError', file: 'shared/main/a.ts', line: 3 });
});

test("validate loads the packages in the sandbox, where they have a few of Node's modules, and agrees with a run", async () => {
  const packages = {
    nodish: `const { EventEmitter } = require('node:events');
      function Signer() {}
      require('util').inherits(Signer, require('stream'));
      const digest = require('crypto').createHash('md5').update(process.env.SALT ?? 'a').digest('hex');
      module.exports = [digest.slice(0, 4), typeof process, typeof new Signer().pipe, new EventEmitter().emit('x')];`,
    windowed: 'window.addEventListener("load", () => {});',
    axios: '',
  };
  const folder = tempFolder({
    ...workflowFiles({
      nodes: {
        first: {
          exec: "import found from 'nodish';\nimport 'axios';\nexport const exec = () => ({ found });",
          next: 'second',
        },
        second: { exec: "\n\nimport 'windowed';\nexport function exec() {}" },
      },
    }),
    'package.json': JSON.stringify({ dependencies: { nodish: '1', windowed: '1', axios: '1' } }),
    ...Object.fromEntries(Object.entries(packages).map(([name, source]) => [`node_modules/${name}/index.js`, source])),
  });
  const { code, json } = await user().cli('validate', folder, '--json');
  expect(code).toBe(2);
  expect(json.problems).toMatchObject([
    {
      file: `${folder}/src/scripts/first.js`,
      line: 2,
      severity: 'warning',
      message: expect.stringContaining('system/http'),
    },
    {
      line: 3,
      severity: 'error',
      message: expect.stringMatching(/"windowed" fails as it loads.*window is not defined/),
    },
  ]);
  expect(await runWorkflow({ files: Object.fromEntries(readFolder(folder).files) })).toMatchObject({
    variables: { found: ['0cc1', 'undefined', 'function', false] },
    error: { message: 'window is not defined' },
  });
});

import fs from 'node:fs';
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { selectorProblem } from '../../shared/playwright/host/server.ts';
import { readFolder } from '../../shared/workflow/bundle/folder.ts';
import { editorSchema } from '../../shared/workflow/parse/editor-schema.ts';
import { toMermaid } from '../../shared/workflow/model/mermaid.ts';
import { slugOf } from '../../shared/workflow/model/slug.ts';
import { validate } from '../../shared/workflow/validate/validate.ts';
import { tempFolder } from '../support/folders.ts';
import { bundleOf, output, taking, to, workflowFiles } from '../support/workflows.ts';

const script = 'module.exports = async ({ page }) => {};';
const check = (files) => validate(bundleOf(files), { selectorProblem });
const problemsOf = (files) =>
  check(files).problems.map(({ file, line, severity, message }) => `${file}:${line} ${severity} ${message}`);

test('every problem is reported at once, each with its file and line', () => {
  const workflow = `titel: Claims
timeout: soon
nodes:
  login:
    script: login.js
    timeout: 15m
    onScriptFailure: fallbak
    inputs:
      type: object
      properties:
        id: { type: text }
        when: { x-source: { from: node_output, node: lookup } }
    transitions:
      - to: don
      - { to: done, selector: "li[" }
      - { description: No target }
  other: { script: ../../outside.js, onScriptFailure: error }
  done: { type: output, next: login }
  odd: { type: outptu }
  empty:
`;
  const files = {
    'workflow.yaml': workflow,
    'shared/login/login.js': "require('./helper');\nrequire('http');\nmodule.exports = 1;",
    'shared/login/helper.js': '\n\nlet 1;',
  };
  expect(problemsOf(files)).toEqual(
    [
      /^shared\/login\/helper.js:3 script Unexpected token/,
      /^shared\/login\/login.js:2 script Cannot find module 'http'. A script can require/,
      /^workflow.yaml:1 error Unknown field "titel". Did you mean "title"\?$/,
      /:2 error timeout must be a positive number of seconds, or text such as/,
      /:6 error nodes.login.timeout must be at most 14m.$/,
      /:7 error .* cannot be "fallbak". Did you mean "fallback"\?$/,
      /:11 error nodes.login.inputs.properties.id.type must be one of .*"string"/,
      /:12 error There is no node "lookup"/,
      /:14 error There is no node "don". Did you mean "done"\?$/,
      /:15 error This is not a valid selector/,
      /:16 error nodes.login.transitions.2.to is required/,
      /:17 error The script "..\/..\/outside.js" is outside shared\//,
      /:17 error onScriptFailure: error needs the field "error"/,
      /:18 error Unknown field "next"/,
      /:19 error .* Did you mean "output"\?$/,
      /:20 error The node "empty" has nothing to do/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test.each([
  ['workflow.yaml', 'nodes:\n  a: [\n', /:3 error .*Correct the YAML/],
  ['workflow.yaml', 'nodes:\n  a: { type: output }\n  a: { type: output }', /:3 error Map keys must be unique/],
  ['workflow.yaml', 'nodes:\n\ta: { type: output }', /:2 error Tabs are not allowed/],
  ['workflow.yaml', '', /:1 error The workflow must be a map/],
  ['workflow.yaml', 'title: x', /:1 error nodes is required/],
  ['workflow.yaml', 'nodes: &a { b: *a }', /aliases cannot be expanded/],
  [
    'workflow.yaml',
    'inputs: { id: { type: string } }\nnodes: { a: { type: output } }',
    /:1 error inputs (must describe an object|cannot be used)/,
  ],
  [
    'workflow.json',
    '{\n\t"nodes": {\n\t\t"a": { "type": "output", "outcom": "x" }\n\t}\n}',
    /^workflow.json:3 error Unknown field "outcom"/,
  ],
  ['workflow.json', '{\n"maxSteps": 007 }', /:2 error "007" is not valid JSON/],
])('%s with %j', (file, text, expected) => {
  expect(problemsOf({ [file]: text })).toContainEqual(expect.stringMatching(expected));
  expect(check({ [file]: text }).workflow).toBeUndefined();
});

test('warnings leave a workflow runnable', () => {
  const text = `nodes:
  a:
    instructions: Sign in as ##USERNAME##
    description: |
      ##QUOTED## in a block is text
    inputs: { type: object, requird: [a] }
  b: { type: output, result: "\${variable.x} ##QUOTED##" }
`;
  expect(problemsOf({ 'workflow.yaml': text })).toEqual(
    [
      /:3 warning YAML reads an unquoted ##USERNAME##/,
      /:6 warning .*unknown keyword: "requird"/,
      /:7 warning Nothing leads to the node "b"/,
      /:7 warning \$\{variable.x\} is not a placeholder/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(check({ 'workflow.yaml': text }).workflow).toBeDefined();
});

test.each(['module.exports = async (page) => {};', 'async function run(page) {}\nmodule.exports = run;'])(
  '%s cannot take inputs',
  (run) => {
    expect(problemsOf(workflowFiles({ nodes: { a: { run } } }))).toEqual([]);
    expect(problemsOf(workflowFiles({ nodes: { a: { run, inputs: taking('id') } } }))).toEqual([
      expect.stringMatching(/script.js:1 error .*must take \(\{ page, args \}\)/),
    ]);
  },
);

test('two targets with one slug are an error', () => {
  const nodes = {
    a: { run: script, transitions: to('b', 'c') },
    b: { ...output, name: 'All done!' },
    c: { ...output, name: 'all-done' },
  };
  expect(problemsOf(workflowFiles({ nodes }))).toEqual([expect.stringContaining('both have the slug "all_done"')]);
});

test.each([
  ['File Claim (v2)', 'file_claim_v2'],
  ['  Login -- Failed ', 'login_failed'],
  ['Prüfung läuft'.normalize('NFD'), 'prüfung_läuft'],
  ['दावा 提交', 'दावा_提交'],
])('the slug of %s is %s', (name, slug) => {
  expect(slugOf(name)).toBe(slug);
});

test('a BOM, CRLF, numeric keys and ids that look like numbers are read as written', () => {
  const text =
    'nodes:\n  10: { type: output, name: Prüfung, result: { id: 00123, day: 2026-01-05, phone: +4930123, long: 12345678901234567890, no: no, n: 1.50 } }\n  2: { type: output }\n';
  const { workflow } = check({ 'workflow.yml': `\uFEFF${text.replaceAll('\n', '\r\n')}` });
  expect(workflow.start).toBe('10');
  expect(workflow.nodes.get('10')).toMatchObject({
    name: 'Prüfung',
    result: { id: '00123', day: '2026-01-05', phone: '+4930123', long: '12345678901234567890', no: 'no', n: 1.5 },
  });
  expect(() => check({ 'workflow.yml': Buffer.from(text, 'latin1') })).toThrow('workflow.yml is not UTF-8 text');
});

test('validation says which nodes can call the model, and why', () => {
  const nodes = {
    needs: { run: script, inputs: { ...taking('id'), required: ['id'] }, transitions: to('branches') },
    branches: { run: script, transitions: to('agent', 'hands_off') },
    agent: { instructions: 'Do it' },
    hands_off: { run: "module.exports = () => require('../choose')();", transitions: to('agent', 'falls_back') },
    falls_back: { run: script, instructions: 'Do it' },
  };
  const files = { 'shared/choose.js': "module.exports = () => require('asteroid').handoff({ to: 'agent' });" };
  expect(check(workflowFiles({ inputs: taking(), nodes, files })).modelUses).toEqual([
    { node: 'needs', reasons: ['nothing supplies its input "id"'] },
    { node: 'branches', reasons: [expect.stringContaining('returns no handoff')] },
    { node: 'agent', reasons: [expect.stringContaining('no script')] },
    { node: 'falls_back', reasons: [expect.stringContaining('falls back')] },
  ]);
});

test('names are escaped in a Mermaid graph', () => {
  const nodes = {
    end: { run: script, name: 'Say "hi" <b>', transitions: [{ to: 'end', selector: '#a[b|=c]' }], error: 'out' },
    out: output,
  };
  expect(toMermaid(check(workflowFiles({ nodes })).workflow).split('\n  ')).toEqual([
    'flowchart TD',
    'start((" ")) --> n0',
    'n0["Say #34;hi#34; #60;b#62;"]',
    'n1(["out"])',
    'n0 -->|"#35;a[b#124;=c]"| n0',
    'n0 -.->|error| n1',
  ]);
});

describe('a folder is rejected', () => {
  const folderWith = (files = {}) => tempFolder({ 'workflow.yaml': '', 'shared/file': '', ...files });

  test('with a link that leaves it', () => {
    const folder = folderWith();
    fs.symlinkSync(`${tempFolder({ canary: '' })}/canary`, `${folder}/shared/link`);
    expect(() => readFolder(folder)).toThrow("shared/link is a link that leaves the workflow's folder");
  });

  test('with more than 50 MB in shared/', () => {
    const folder = folderWith();
    fs.truncateSync(`${folder}/shared/file`, 50 * 2 ** 20 + 1);
    expect(() => readFolder(folder)).toThrow('limit of 50 MB');
  });

  test('with two workflow files', () => {
    expect(() => validate(readFolder(folderWith({ 'workflow.json': '' })), { selectorProblem })).toThrow('Keep one');
  });
});

test('the published schema is current (npm run schema), accepts the example and rejects a misspelt field', () => {
  const published = JSON.parse(fs.readFileSync('schema/workflow.schema.json', 'utf8'));
  expect(published).toEqual(editorSchema());
  const accepts = new Ajv({ strictTypes: false }).compile(published);
  expect(accepts(parse(fs.readFileSync('workflows/file-claims/workflow.yaml', 'utf8')))).toBe(true);
  expect([accepts({ nodes: { a: { scirpt: 'a.js' } } }), accepts({ title: 'No nodes' })]).toEqual([false, false]);
});

test('model: none fails validation for a node that must have a model, and warns of one that may', () => {
  const nodes = {
    optional: { run: script, inputs: taking('note'), transitions: to('falls_back') },
    falls_back: { run: script, instructions: 'Do it', transitions: to('agent') },
    agent: { instructions: 'Do it' },
  };
  const inputs = taking('note');
  const { problems, modelUses } = check(workflowFiles({ model: 'none', inputs, nodes }));
  expect([problems.map(({ severity }) => severity), modelUses]).toEqual([['warning', 'script'], []]);
  expect(check(workflowFiles({ inputs, nodes })).modelUses[0].reasons).toEqual([
    expect.stringContaining('may leave out its input "note"'),
  ]);
});

test.each([
  [{ once: 'a', idempotent: true }, {}, 'cannot have idempotent'],
  [{ once: 'a', instructions: 'Go', onScriptFailure: 'fallback' }, {}, 'once cannot be run by the model'],
  [{ retry: {} }, {}, 'add idempotent: true'],
  [{}, { finally: 'mian' }, 'Did you mean "main"'],
  [{}, { browser: { timezoneId: 'Berlin' } }, 'must be a time zone'],
  [{}, { browser: { proxy: { server: 'http://a:b@proxy.example' } } }, 'with no password in it'],
])('%j in %j is rejected', (node, workflow, remedy) => {
  expect(check(workflowFiles({ ...workflow, nodes: { main: { run: script, ...node } } })).problems).toMatchObject([
    { message: expect.stringContaining(remedy) },
  ]);
});

test('otherwise needs no model, shows in the graph, and goes with neither a selector, a schema nor a second one', () => {
  const filesWith = (...transitions) =>
    workflowFiles({ nodes: { main: { run: script, transitions }, a: output, b: output } });
  const { workflow, problems, modelUses } = check(filesWith({ to: 'a', selector: 'b' }, { to: 'b', otherwise: true }));
  expect([problems, modelUses]).toEqual([[], []]);
  expect(toMermaid(workflow)).toContain('n0 -->|"otherwise"| n2');
  const found = problemsOf(
    filesWith(
      { to: 'a', selector: 'b', otherwise: true },
      { to: 'a', selector: 'i', wait: '1s' },
      { to: 'b', otherwise: true, schema: { type: 'object' }, wait: '31s' },
    ),
  ).join('\n');
  for (const remedy of ['otherwise or selector', 'Move wait there', 'schema or otherwise', 'Only one', 'at most 30s'])
    expect(found).toContain(remedy);
});

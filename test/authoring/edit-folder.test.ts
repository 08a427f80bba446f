import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { editFolder, inspectFolder } from '../../shared/authoring/edit-folder.ts';
import { outlineOf } from '../../shared/workflow/edit/outline.ts';
import { sourceFileOf, sourceOf } from '../../shared/workflow/edit/source.ts';
import { writeFiles } from '../support/folders.ts';

const scratch = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'sw-test-'));
afterAll(() => scratch.remove());

const script = (body = '') => `module.exports = async ({ page }) => {${body}};\n`;
const handingOff = (to) => `const { handoff } = require('stepwright');\n${script(`return handoff({ to: ${to} });`)}`;

function folderWith(files) {
  const folder = fs.mkdtempSync(path.join(scratch.path, 'w-'));
  writeFiles(folder, files);
  const read = (file = 'workflow.yaml') => fs.readFileSync(path.join(folder, file), 'utf8');
  return { folder, read, edit: (...edits) => editFolder(folder, edits, 'save') };
}

const connected = `start: pay # begin here
onBrowserLost: pay
nodes:
  look:
    script: look.js
    inputs: { type: object, properties: { id: { x-source: { from: node_output, node: [pay, look] } } } }
    transitions:
      - { to: pay } # if due
      - to: done
    error: &fail [pay, done]

  # Pays.
  pay: # the submit
    script: pay.js
    transitions: [{ to: again, selector: '#again' }, { to: pay, selector: '#retry' }]

  again: { script: ../pay/pay.js, transitions: [{ to: fan }], error: *fail }
  fan: { type: parallel, flows: [pay, think], next: look }
  think: { type: llm, tools: { settle: { description: Pays., flow: pay } } }
  done: { type: output }
`;
const connectedFiles = {
  'workflow.yaml': connected,
  'shared/look/look.js': handingOff("page.url() ? 'pay' : 'done'").replace('{ page }', '{ page, args }'),
  'shared/pay/pay.js': script(),
};

test('a renamed node takes along its edges, its references, its folder and the handoffs to it', () => {
  const { folder, read, edit } = folderWith(connectedFiles);
  const { problems, notes } = edit({ op: 'renameNode', key: 'pay', to: 'Pay up' });
  expect(read()).toBe(connected.replace(/\bpay\b(?!\.js)/g, 'Pay up'));
  expect(read('shared/look/look.js')).toContain("? 'pay_up' : 'done'");
  expect(fs.readdirSync(`${folder}/shared`)).toEqual(['Pay up', 'look']);
  expect([problems.filter(({ severity }) => severity === 'error'), notes.length]).toEqual([[], 2]);
});

test('a rename keeps the slug, the folder and the agent that a script may depend on', () => {
  const { read, edit } = folderWith({
    'workflow.yaml': `rootAgent: think\nnodes:\n  a: { script: a.js, transitions: [{ to: b }] }\n  b: { script: b.js, transitions: [{ to: think }] }\n  think: { type: llm }\n`,
    'shared/a/a.js': `require('../b/b.js');\n${handingOff('await page.title()')}`,
    'shared/b/b.js': script(),
  });
  const { notes } = edit({ op: 'renameNode', key: 'b', to: 'c' }, { op: 'renameNode', key: 'think', to: 'ponder' });
  expect(read()).toContain('  c: { script: ../b/b.js, transitions: [{ to: ponder }], name: b }');
  expect(read()).toContain('  ponder: { type: llm, agent: think }');
  expect(notes).toEqual(
    ['keeps its name', 'keeps the name "b"', 'still "think"'].map((text) => expect.stringContaining(text)),
  );
});

test('a removed node takes along what names it, and a removal that breaks the workflow must be forced', () => {
  const { folder, read, edit } = folderWith(connectedFiles);
  const removal = { op: 'removeNode', key: 'pay' };
  expect(() => edit(removal)).toThrow('The tool "settle" is a script or a flow');
  expect(read()).toBe(connected);
  editFolder(folder, [removal], 'force');
  expect(read().match(/.*\bpay\b.*/g)).toEqual([expect.stringContaining('../pay/pay.js')]);
  expect(read()).not.toContain('# the submit');
  for (const kept of ['# begin here', '# if due', '&fail [done]', 'flows: [think]']) expect(read()).toContain(kept);
  expect(read('shared/pay/pay.js')).toBe(script());
});

test('edits are made all or not at all, and never over a change that was not seen', () => {
  const { folder, read, edit } = folderWith({
    'workflow.yaml': 'nodes:\n  a: { type: output }\n',
    'shared/a.js': '\uFEFFa\r\n',
  });
  const { text, revision } = sourceFileOf(inspectFolder(folder).bundle, 'shared/a.js');
  const write = { op: 'write', file: 'shared/a.js', text: `${text}b\n`, revision };
  expect(() => edit(write, { op: 'test', path: ['nodes', 'a'], value: {} })).toThrow('changed on disk');
  expect(() => edit({ ...write, revision: null })).toThrow('exists already');
  expect(() => edit({ op: 'addNode', key: 'a', node: {} })).toThrow('already');
  expect(() => edit({ op: 'renameNode', key: 'a', to: '../b' })).toThrow('letters, digits');
  editFolder(folder, [write], 'check');
  expect(read('shared/a.js')).toBe('\uFEFFa\r\n');
  edit(write);
  expect(read('shared/a.js')).toBe('\uFEFFa\r\nb\r\n');
  expect(() => edit(write)).toThrow('changed on disk');
});

test('nothing is written outside the files of the workflow', () => {
  const { folder, edit } = folderWith({ 'workflow.yaml': 'nodes: { a: { type: output } }' });
  const outside = fs.mkdtempSync(path.join(scratch.path, 'outside-'));
  const write = (file) => () => edit({ op: 'write', file, text: 'x', revision: null });
  const escapes = [
    '../x.js',
    `${outside}/x.js`,
    'shared/../../x.js',
    'shared/a\\..\\x.js',
    'shared//x.js',
    'shared/\0',
  ];
  for (const file of [...escapes, '.git/config', 'package.json', 'workflow.json'])
    expect(write(file)).toThrow('is not a file of the workflow');
  fs.symlinkSync(outside, `${folder}/src`);
  expect(write('src/scripts/x.js')).toThrow('leads out of');
  fs.symlinkSync(outside, `${folder}/shared`);
  expect(write('shared/x.js')).toThrow('leaves the workflow');
  expect([fs.readdirSync(outside), fs.readdirSync(folder)]).toEqual([[], ['shared', 'src', 'workflow.yaml']]);
  expect(inspectFolder(folder).problems).toMatchObject([{ message: expect.stringContaining('leaves the workflow') }]);
});

test.each([
  ['', []],
  ['nodes: [', []],
  ['nodes: [a]', []],
  ['nodes: { a: null, b: 7, c: { type: constructor, next: [a, {}, gone], transitions: x } }', [[], [], ['a']]],
])('the mistyped workflow %j has an outline and problems', (text, edges) => {
  const { bundle, problems } = inspectFolder(folderWith({ 'workflow.yaml': text }).folder);
  const source = sourceOf(bundle, problems);
  expect(outlineOf('w', source.value).graph.nodes.map((node) => node.edges.map(({ to }) => to))).toEqual(edges);
  expect(source.problems[0]).toMatchObject({ file: 'workflow.yaml', severity: 'error' });
});

test('a workflow whose package.json is mistyped shows its files, and can be mended', () => {
  const { folder, read, edit } = folderWith({
    'workflow.yaml': 'nodes: { pay: { script: pay.js } }\n',
    'shared/pay/pay.js': script(),
    'package.json': '{\n  "dependencies": [ }\n',
  });
  const { bundle, problems } = inspectFolder(folder);
  const source = sourceOf(bundle, problems);
  expect(source.files).toEqual(['package.json', 'shared/pay/pay.js', 'workflow.yaml']);
  expect(source.problems[0]).toMatchObject({ file: 'package.json', line: 2, severity: 'error' });
  const { revision } = sourceFileOf(bundle, 'package.json');
  expect(edit({ op: 'write', file: 'package.json', text: '{}\n', revision }).problems).toEqual([]);
  expect(read('package.json')).toBe('{}\n');
});

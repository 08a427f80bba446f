import { expect, test } from 'vitest';
import { editNode } from '../../shared/workflow/edit/edit.ts';
import { bundleOf } from '../support/workflows.ts';

const edited = (file, text, ...edits) => editNode(bundleOf({ [file]: text }), 'a', edits)[file];

test.each([
  [
    'nodes:\n  a:\n    # why\n    script: x.js # old\n  b: {}',
    [['script'], 'y.js'],
    'nodes:\n  a:\n    # why\n    script: y.js # old\n  b: {}',
  ],
  [
    'nodes:\n  a:\n    script: x.js\n    instructions: |\n      One\n\n  # next\n  b: {}',
    [['instructions'], undefined],
    'nodes:\n  a:\n    script: x.js\n\n  # next\n  b: {}',
  ],
  [
    'nodes:\n  a:\n    instructions: Go # why\n',
    [['instructions'], 'As ##USER##:\n\nthen go'],
    'nodes:\n  a:\n    instructions: |- # why\n      As ##USER##:\n\n      then go\n',
  ],
  [
    'nodes:\n  a: { instructions: Go } # why',
    [['script'], '##a, b.js'],
    "nodes:\n  a: { instructions: Go, script: '##a, b.js' } # why",
  ],
  ['nodes:\n  a: { name: Go }', [['name'], '007'], "nodes:\n  a: { name: '007' }"],
  ['nodes:\n  a: { script: x, instructions: Go }', [['script'], undefined], 'nodes:\n  a: { instructions: Go }'],
  [
    'nodes:\n  b: { props: &p { x: 1 } }\n  a:\n    props: *p\n',
    [['props', 'y'], '007'],
    "nodes:\n  b: { props: &p { x: 1 } }\n  a:\n    props:\n      x: '1'\n      y: '007'\n",
  ],
  [
    'nodes:\n  a:\n    instructions: | # note\n        Sign in\n        now\n',
    [['instructions'], 'Log in\nnow\n'],
    'nodes:\n  a:\n    instructions: | # note\n        Log in\n        now\n',
  ],
  [
    'nodes:\n  a:\n    instructions: >- # note\n      Sign in\n      now, please\n',
    [['instructions'], 'Sign in later, please'],
    'nodes:\n  a:\n    instructions: >- # note\n      Sign in\n      later, please\n',
  ],
  [
    'nodes:\n  a:\n    props:\n      # first\n      x: 1.50 # price\n      y: "b"\n',
    [['props'], { z: '1.50', y: 'c' }],
    'nodes:\n  a:\n    props:\n      # first\n      z: 1.50 # price\n      y: "c"\n',
  ],
  [
    'nodes:\n  a:\n    props: # all\n      x: a # one\n    next: b\n',
    [['props'], undefined],
    'nodes:\n  a:\n    # all\n    # one\n    next: b\n',
  ],
  [
    'nodes:\n  b: &b { next: c }\n  a:\n    <<: *b\n',
    [['next'], 'd'],
    'nodes:\n  b: &b { next: c }\n  a:\n    <<: *b\n    next: d\n',
  ],
  [
    'nodes: {} # none\n',
    [[], { script: 'a.js', transitions: [{ to: 'b' }] }],
    'nodes: # none\n  a:\n    script: a.js\n    transitions: [ { to: b } ]\n',
  ],
  [
    'nodes:\n  a: { retry: &r { attempts: 2 } }\n  b: { retry: *r }\n',
    [[], undefined],
    'nodes:\n  b: { retry: { attempts: 2 } }\n',
  ],
])('%j', (text, edit, expected) => {
  expect(edited('workflow.yaml', text, edit)).toBe(expected);
});

test('editing a JSON file keeps its layout', () => {
  const nodes = { a: { instructions: 'Go' } };
  expect(edited('workflow.json', JSON.stringify({ nodes }, null, 2), [['script'], 'x.js'])).toBe(
    JSON.stringify({ nodes: { a: { ...nodes.a, script: 'x.js' } } }, null, 2),
  );
});

test('an edit to a value that a YAML anchor shares is rejected', () => {
  expect(() =>
    edited('workflow.yaml', 'nodes:\n  a: { props: &p { x: 1 } }\n  b: { props: *p }', [['props', 'x'], 2]),
  ).toThrow('anchor shares it');
});

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { SourceDocument } from '../../shared/workflow/parse/document.ts';
import { editNode } from '../../shared/workflow/edit/edit.ts';
import { bundleOf } from '../support/workflows.ts';
import { jsonOf, nested, oneOf, textOf } from './arbitraries.ts';
import { attempt, check, runtimeWording } from './check.ts';

const read = (text, file = 'a.yaml') => new SourceDocument(file, Buffer.from(text));
const awkward = textOf([...'a #:,-{]\'"\n\t\r\\*&|é', ': ', ' #', '007', '1e3', 'null', '##KEY##', '\n\n'], 5);
const value = jsonOf(awkward);
const writers = {
  'workflow.yaml': (data) => stringify(data),
  'workflow.yml': (data) => stringify(data, { collectionStyle: 'flow' }),
  'workflow.json': (data) => JSON.stringify(data, null, 2),
};

/** Skips the few texts that the library writes wrongly, such as a line of spaces. */
function written(file, data) {
  const text = writers[file](data);
  fc.pre(attempt(() => JSON.stringify(parse(text)), Error).value === JSON.stringify(data));
  return text;
}

const fileName = fc.constantFrom(...Object.keys(writers));
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');

describe('a document', () => {
  test('reads back as the value that it was written from, aliases included', () => {
    check(200, fileName, value, (file, item) => {
      const data = { first: item, again: [item] };
      expect(JSON.stringify(read(written(file, data), file).value)).toBe(JSON.stringify(data));
    });
  });

  test('treats anchors, merges and repeated keys as the yaml library does', () => {
    const { node } = fc.letrec((tie) => {
      const items = (item) => fc.array(item, { maxLength: 3 });
      const pair = fc.tuple(oneOf('a b c <<'), tie('node')).map((sides) => sides.join(': '));
      const body = fc.oneof(
        items(tie('node')).map((all) => `[${all.join(', ')}]`),
        items(pair).map((all) => `{${all.join(', ')}}`),
      );
      const anchored = fc.tuple(fc.constantFrom('', '&x ', '&y '), body).map((parts) => parts.join(''));
      return { node: fc.oneof({ maxDepth: 3 }, oneOf('*x *y 1 {}'), anchored) };
    });
    check(300, node, node, (first, second) => {
      const text = `[&x {a: 0}, &y {b: 0}, ${first}, ${second}]`;
      const theirs = attempt(() => JSON.stringify(parse(text, { merge: true, stringKeys: true })), Error);
      const { value: ours, problems } = read(text);
      // A merge can drop the key that makes an anchor contain itself.
      fc.pre(!(theirs.value && problems[0]?.message.includes('inside its own anchor')));
      expect(JSON.stringify(ours)).toBe(theirs.value);
      for (const { message } of problems) expect(message).not.toMatch(runtimeWording);
    });
  });

  test.each([
    ['deep lists', nested(101), 'deeper than the limit of 100'],
    ['lists deeper than the stack', nested(10_000), 'deeper than the limit of 100'],
    ['blocks deeper than the stack', `${'- '.repeat(20_000)}a\nb`, 'deeper than the limit of 100'],
    ['depth made of aliases', `- &a0 1\n${lines(100, (n) => `- &a${n + 1} [*a${n}]`)}`, 'deeper than the limit of 100'],
    ['aliases that double', `- &a0 []\n${lines(40, (n) => `- &a${n + 1} [*a${n}, *a${n}]`)}`, 'more than 5 MB'],
    ['aliases of long text', `- &a ${'x'.repeat(1e5)}\n${lines(60, () => '- *a')}`, 'more than 5 MB'],
  ])('with %s is rejected', (_name, text, message) => {
    expect(read(text).problems).toEqual([expect.objectContaining({ message: expect.stringContaining(message) })]);
  });

  test('may use an anchor many times, and 100 levels', () => {
    expect(read(`- &a { attempts: 2 }\n${lines(500, () => '- *a')}`).value).toEqual(Array(501).fill({ attempts: 2 }));
    expect(JSON.stringify(read(nested(100)).value)).toBe(nested(100));
  });
});

test('an edit changes its field and nothing else', () => {
  const field = oneOf('script instructions props inputs');
  const node = fc.array(fc.tuple(field, value), { maxLength: 3 }).map(Object.fromEntries);
  check(200, fileName, node, field, fc.option(value, { nil: undefined }), (file, a, name, changed) => {
    const nodes = { a, b: { script: 'b.js' } };
    const original = written(file, JSON.parse(JSON.stringify({ nodes })));
    const { value: files, refusal } = attempt(() => editNode(bundleOf({ [file]: original }), 'a', [[[name], changed]]));
    expect(refusal).toBeUndefined();
    const wanted = JSON.parse(JSON.stringify({ nodes: { ...nodes, a: { ...a, [name]: changed } } }));
    expect((file.endsWith('.json') ? JSON.parse : parse)(files[file])).toEqual(wanted);
  });
});

test('an edit keeps a text of several lines in a list', () => {
  const files = editNode(bundleOf({ 'workflow.yaml': 'nodes:\n  a:\n    script: a.js\n' }), 'a', [
    [['props'], [':\na']],
  ]);
  expect(parse(files['workflow.yaml']).nodes.a).toEqual({ script: 'a.js', props: [':\na'] });
});

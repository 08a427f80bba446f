// Files as editors save them, and as people type or paste them.
import { describe, expect, test, vi } from 'vitest';
import { readDocument } from '../../cli/read-document.ts';
import { warn } from '../../cli/terminal.ts';
import { editNode, type Edit } from '../../shared/workflow/edit/edit.ts';
import { problemsInJson, SourceDocument } from '../../shared/workflow/parse/document.ts';
import { formatProblem } from '../../shared/workflow/parse/problems.ts';
import { tempFolder } from '../support/folders.ts';
import { bundleOf } from '../support/workflows.ts';

vi.mock('../../cli/terminal.ts');

const read = (file: string, text: string) => new SourceDocument(file, Buffer.from(text));
const problemsOf = (file: string, text: string) => read(file, text).problems.map(formatProblem);

describe.each(['\n', '\r\n', '\r'])('with lines that end in %j', (ending) => {
  const saved = (text: string) => text.replaceAll('\n', ending);

  test('a file has the same values and positions', () => {
    const yaml = read('a.yaml', saved('# Note\na: 1\nb: |\n  x\n\n  y\nc:\n  - "p\n    q"\n'));
    expect(yaml.value).toEqual({ a: 1, b: 'x\n\ny\n', c: ['p q'] });
    expect(yaml.positionOf(['c', 0])).toMatchObject({ line: 8, column: 5 });
    expect(read('a.json', saved('{\n\t"a": 1,\n\t"b": "x\\r"\n}\n')).value).toEqual({ a: 1, b: 'x\r' });
  });

  test('an edit changes only its own lines', () => {
    const file = (lines: string) => saved(`\uFEFFnodes:\n  a:\n    script: a.js # kept\n${lines}  b: {}\n`);
    const files = editNode(bundleOf({ 'workflow.yaml': file('') }), 'a', [[['instructions'], 'One.\nTwo.']]);
    expect(files['workflow.yaml']).toBe(file('    instructions: |-\n      One.\n      Two.\n'));
  });
});

test.each<[Edit, string, string]>([
  [[['script'], 'b.js'], 'a.js', 'b.js'],
  [[['script'], undefined], '    script: a.js\r', ''],
  [[['error'], 'b'], '5s\n', '5s\n    error: b\n'],
])('in a file with mixed line endings, the edit %j leaves every other line as it is', (edit, before, after) => {
  const text = 'nodes:\r\n  a:\n    script: a.js\r    timeout: 5s\n  b: {}\r\n';
  expect(editNode(bundleOf({ 'workflow.yaml': text }), 'a', [edit])['workflow.yaml']).toBe(text.replace(before, after));
});

test.each([
  ['a.yaml', 'a:\n\tb: 1\n', /:2:1: error: Tabs .* Indent this line with spaces/],
  ['a.yaml', 'a:\n  b: 1\n\tc: 2\n', /:3:1: error: Tabs/],
  ['a.yaml', 'a:\n  - 1\n\t- 2\n', /:3:1: error: Tabs/],
  ['a.yaml', 'a: |\n\tText\n', /:2:1: error: Tabs/],
  ['a.yaml', 'a:\u00a01\nb: 2\n', /:1:3: error: There is a no-break space/],
  ['a.yaml', 'a: 1\nb:\u00a02\n', /:2:3: error: There is a no-break space/],
  ['a.yaml', 'a:\u00a0\n  b: 2\n', /:1:3: error: There is a no-break space/],
  ['a.yaml', 'a\u00a0: 1\n', /:1:2: warning: There is a no-break space/],
  ['a.yaml', 'a:\n\u00a0\u00a0b: 1\n', /:2:1: warning: There is a no-break space/],
  ['a.yaml', 'a: { b:\u00a01 }\n', /:1:8: warning: There is a no-break space/],
  ['a.yaml', 'a:\n  -\u00a01\n', /:2:4: warning: There is a no-break space/],
  ['a.yaml', 'a: C-1\u200b\n', /:1:7: warning: .* invisible space \(U\+200B\)/],
  ['a.json', '{\n  // The first, and only\n  "a": 1\n}', /:2:3: error: JSON has no comments/],
  ['a.json', '{\n  "a": 1, /* see http://a */\n  "b": "http://b"\n}', /:2:11: error: JSON has no comments/],
  ['a.json', '{\n  "a": "x" // Note\n}', /:2:12: error: JSON has no comments/],
  ['a.json', '// Note\n{ "a": 1 }', /:1:1: error: JSON has no comments/],
  ['a.json', '{ "a":\u00a01 }', /:1:7: error: There is a no-break space/],
  ['a.yaml', '```yaml\na: 1\n', /:1:1: error: This line of backticks is Markdown/],
  ['a.json', '{ "a": 1 }\n```', /:2:1: error: This line of backticks is Markdown/],
  ['a.json', '{ "a": “x” }', /:1:8: error: This is a curly quote/],
])('in %s, the slip in %j is the only problem', (file, text, problem) => {
  expect(problemsOf(file, text)).toEqual([expect.stringMatching(problem)]);
});

test('tabs and no-break spaces are fine inside text, and hide no other error', () => {
  const text = 'a: 10\u00a0kg, note:\u00a0x\nb: "\u00a0"\nc: |\n  \u00a0x\n  \ty\n  ##A##\nd: [\n \t1 ]\n';
  expect(problemsOf('a.yaml', text)).toEqual([]);
  expect(problemsOf('a.yaml', `${text}e: [\n`)).toEqual([expect.stringContaining('Correct the YAML')]);
});

test.each(['// Note', '# Note'])('a JSON file that a script imports cannot have %s', (comment) => {
  expect(problemsInJson('a.json', Buffer.from(`{ "a": 1 } ${comment}`))).toMatchObject([
    { message: 'JSON has no comments. Remove this one.' },
  ]);
});

test("an inputs file's warnings are shown", () => {
  const folder = tempFolder({ 'in.yaml': 'name\u00a0: Zoë\rpassword: ##PASSWORD##\r' });
  readDocument('inputs', `${folder}/in.yaml`);
  expect(vi.mocked(warn).mock.calls.flat()).toEqual([
    expect.stringContaining('in.yaml:1:5: warning: There is a no-break space'),
    expect.stringContaining('in.yaml:2:11: warning: YAML reads an unquoted ##PASSWORD## as a comment'),
  ]);
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Document, isCollection, isMap, isScalar, parse, parseDocument, visit } from 'yaml';
import { editWorkflow } from '../../shared/workflow/edit/edit.ts';
import { bundleOf } from '../support/workflows.ts';
import { attempt, check } from './check.ts';

const word = fc.constantFrom(
  'go',
  'sign in',
  'é',
  '007',
  'true',
  'a: b',
  '##KEY##',
  "it's",
  '${item.id}',
  '- x',
  '[',
  '',
);
const text = fc.oneof(
  word,
  fc
    .array(fc.tuple(word, fc.constantFrom(' ', ' ', '\n', '\n\n', '\n  ')), { maxLength: 5 })
    .map((all) => all.flat().join('')),
);
const name = fc.constantFrom('a', 'b', 'script', 'to', 'two words', 'x:y');
const mapOf = (values, minKeys = 0) => fc.dictionary(name, values, { minKeys, maxKeys: 3, noNullPrototype: true });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    text,
    fc.nat(99),
    fc.boolean(),
    fc.array(tie('value'), { maxLength: 3 }),
    mapOf(tie('value')),
  ),
}));
const choices = fc.array(fc.noBias(fc.nat(11)), { minLength: 101, maxLength: 101 });

/** Writes the nodes in a mix of styles, with numbered comments, and with aliases if `hasAnchors`. */
function yamlOf(nodes, numbers, hasAnchors) {
  let picked = 0;
  const pick = () => numbers[picked++ % numbers.length];
  const document = new Document({ title: 'first', nodes, description: 'last' }, { aliasDuplicateObjects: false });
  let comments = 0;
  const comment = (odds) => (pick() < odds ? ` note ${comments++}.` : undefined);
  const anchors = [];
  visit(document, {
    Node(place, node, parents) {
      if (place === 'key') return void (node.commentBefore = comment(2));
      if (parents.length < 4 || !(isScalar(node) || isCollection(node))) return;
      const earlier = anchors.find((anchor) => !parents.includes(anchor));
      if (hasAnchors && earlier && parents.length > 5 && pick() < 3) return document.createAlias(earlier);
      if (hasAnchors && pick() < 2) anchors.push(node);
      if (isCollection(node)) node.flow = pick() < 4;
      else if (typeof node.value === 'string' && !parents.some((parent) => parent.flow))
        node.type = ['QUOTE_SINGLE', 'QUOTE_DOUBLE', 'BLOCK_LITERAL', 'BLOCK_FOLDED'][pick()];
      node.comment = comment(4);
    },
  });
  return document.toString({ indent: pick() < 8 ? 2 : 4, indentSeq: pick() < 8, lineWidth: pick() < 4 ? 30 : 0 });
}

function* pathsIn(value, path) {
  if (typeof value !== 'object') return;
  for (const key of Object.keys(value)) yield* [[...path, key], ...pathsIn(value[key], [...path, key])];
}

/** Returns the edit, and makes it in `root`. */
function edit(root, { at, how, newValue, newName }) {
  const paths = [...pathsIn(root.nodes.edited, ['nodes', 'edited'])];
  const path = paths[at % paths.length];
  const [parentPath, key] = [path.slice(0, -1), path.at(-1)];
  const parent = parentPath.reduce((value, step) => value[step], root);
  if (how === 'set') return [path, (parent[key] = newValue)];
  if (how === 'retype' && typeof parent[key] === 'string')
    return [path, (parent[key] = parent[key].replace(/\w+|$/, 'new'))];
  if (Array.isArray(parent)) parent.splice(Number(key), ...(how === 'add' ? [0, newValue] : [1]));
  else {
    if (how !== 'remove') parent[`${newName} 2`] = how === 'add' ? newValue : parent[key];
    if (how !== 'add') delete parent[key];
  }
  return [parentPath, parent];
}

const change = fc.record({
  at: fc.nat(50),
  how: fc.constantFrom('set', 'retype', 'add', 'remove', 'rename'),
  newValue: value,
  newName: name,
});
const nodes = fc.record({ before: mapOf(value, 1), edited: mapOf(value, 1), after: mapOf(value, 1) });
const saving = fc.record({ mark: fc.constantFrom('', '\uFEFF'), ending: fc.constantFrom('\n', '\r\n') });
const commentsIn = (yaml) => (yaml.match(/# note \d+\./g) ?? []).sort();
const valueOf = (yaml) => JSON.parse(JSON.stringify(parse(yaml)));

/** The offsets of the edited node's top field that holds the path, or of the whole node. */
function spanOf(yaml, [, , field]) {
  const { items } = parseDocument(yaml).get('nodes');
  const node = items[1].value;
  const at = isMap(node) && !node.flow ? node.items.findIndex(({ key }) => key.value === field) : -1;
  const [first, next] = at < 0 ? items.slice(1) : [node.items[at], node.items[at + 1] ?? items[2]];
  return [yaml.lastIndexOf('\n', first.key.range[0]), yaml.lastIndexOf('\n', next.key.range[0])];
}

test.each([false, true])('a save changes only what was edited (with anchors: %s)', (hasAnchors) => {
  let [saved, refused] = [0, 0];
  check(400, nodes, choices, saving, change, (written, numbers, { mark, ending }, wish) => {
    const yaml = yamlOf(written, numbers, hasAnchors);
    // The library writes some comments where they break the file, or become text.
    fc.pre(parseDocument(yaml).errors.length === 0 && !JSON.stringify(parse(yaml)).includes('# note'));
    const wanted = valueOf(yaml);
    const [path, newValue] = edit(wanted, wish);
    const file = mark + yaml.replaceAll('\n', ending);
    const { value: files, refusal } = attempt(() =>
      editWorkflow(bundleOf({ 'workflow.yaml': file }), [[path, newValue]]),
    );
    if (refusal) {
      refused++;
      const [, end] = spanOf(yaml, path);
      // Only an anchor that is used, or text that keeps the blank lines after it, can stand in the way.
      return void expect(yaml.slice(spanOf(yaml, [])[0], end + 1), `${refusal}\n${yaml}`).toMatch(/&a\d|[|>]\d?\+/);
    }
    saved++;
    const after = files['workflow.yaml'].slice(mark.length).replaceAll(ending, '\n');
    expect(files['workflow.yaml']).toBe(mark + after.replaceAll('\n', ending));
    const shown = `${yaml}\nbecame\n${after}`;
    expect(valueOf(after), shown).toEqual(wanted);
    expect(commentsIn(after), shown).toEqual(commentsIn(yaml));
    const [start, end] = spanOf(yaml, path);
    expect([after.slice(0, start), after.slice(end - yaml.length)], shown).toEqual([
      yaml.slice(0, start),
      yaml.slice(end),
    ]);
  });
  expect(refused).toBeLessThan(saved / (hasAnchors ? 4 : 50));
});

test('a save of a JSON file leaves it as its formatter would write it', () => {
  check(200, nodes, change, fc.constantFrom(2, 4), (written, wish, indent) => {
    const root = structuredClone({ nodes: written });
    const file = JSON.stringify(root, null, indent);
    const saved = editWorkflow(bundleOf({ 'workflow.json': file }), [edit(root, wish)])['workflow.json'];
    expect(JSON.parse(saved)).toEqual(root);
    expect(saved).toBe(JSON.stringify(JSON.parse(saved), null, indent));
  });
});

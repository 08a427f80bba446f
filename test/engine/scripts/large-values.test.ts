// Large values are stored apart, and reach a script only when it touches them. Nobody may see a difference.
import { expect, test } from 'vitest';
import { runExec, runScript, runWorkflow } from '../../support/engine.ts';
import { inARow, output } from '../../support/workflows.ts';

const list = Array.from({ length: 1000 }, (_, index) => index);
const inputs = { first: 1, list, text: 'é'.repeat(3000), last: 2 };

test.each([
  'return dictionary',
  'return [Object.keys(dictionary), "list" in dictionary, JSON.stringify(dictionary).length]',
  'return Object.getOwnPropertyDescriptor(dictionary, "list")',
  'return [structuredClone(dictionary), Object.create(dictionary).text]',
  'dictionary.list.push(5)',
  'dictionary.list = null',
  'delete dictionary.list; dictionary.added = 1',
  'const { list } = dictionary; delete dictionary.list; dictionary.list = list',
  'dictionary.copy = dictionary.list; dictionary.copy[0] = 7',
  'globalThis.dictionary = { ...dictionary, first: 3 }',
  'globalThis.dictionary = { list: null }',
  'Object.freeze(dictionary); return [Reflect.set(dictionary, "list", 1), dictionary.list.length]',
  'Object.defineProperty(dictionary, "text", { enumerable: false })',
])('the dictionary behaves as a plain object: %s', async (body) => {
  const plain = { dictionary: structuredClone(inputs) };
  const returned = new Function('globalThis', 'dictionary', body)(plain, plain.dictionary);
  const { response, dictionary } = await runExec(`export function exec() { ${body} }`, { inputs });
  expect(JSON.stringify([response, dictionary])).toBe(JSON.stringify([returned, plain.dictionary]));
});

test('a page script gets them too, and a log shows them', async () => {
  const run = () => {
    console.log(dictionary);
    return { length: dictionary.list.length };
  };
  const { variables, logs } = await runScript(run, { inputs });
  expect(variables.length).toBe(1000);
  expect(logs[0]).toContain("text: 'ééé");
});

test('a dictionary that holds itself is refused, by its path', async () => {
  const { error } = await runExec(() => void (dictionary.self = dictionary), { inputs });
  expect(error.message).toContain('dictionary.self is a circular reference');
});

test('more large values than are stored apart, one named __proto__, survive steps that leave them alone', async () => {
  const fill = () => {
    for (let index = 0; index < 40; index++) dictionary[`key${index}`] = String(index).repeat(3000);
    Object.defineProperty(dictionary, '__proto__', { value: ['p'.repeat(9000)], enumerable: true });
  };
  const { response } = await runWorkflow({
    nodes: inARow({
      fill,
      other: () => void (dictionary.key39 = 'short'),
      read: () => [dictionary.__proto__[0].length, Object.values(dictionary).map(({ length }) => length)],
    }),
  });
  expect(response).toEqual([9000, [...Array(10).fill(3000), ...Array(29).fill(6000), 5, 1]]);
});

test('a secret in a large input is masked once the dictionary changes', async () => {
  const { dictionary } = await runExec(() => void (dictionary.other = 1), {
    inputs: { text: `${inputs.text} hunter22` },
    credentials: { KEY: 'hunter22' },
  });
  expect(dictionary).toEqual({ text: `${inputs.text} ##KEY##`, other: 1 });
});

test("a branch and a batch's item replace large values without harm to the flow that they came from", async () => {
  const make = () => ({ kept: 'k'.repeat(3000), replaced: (dictionary.replaced = 'r'.repeat(3000)) });
  const replace = () => ({ replaced: (dictionary.replaced = 'n'.repeat(3000)) });
  const { variables, dictionary, items, result } = await runWorkflow({
    nodes: {
      ...inARow({
        make,
        fan: { type: 'each', items: [1, 2], flow: 'one' },
        rows: { type: 'batch', items: [1, 2, 3], flow: 'one' },
        lanes: { type: 'batch', items: [1, 2, 3], flow: 'one', concurrency: 2 },
        done: { ...output, result: '${variables.replaced}' },
      }),
      ...inARow({ one: () => ({ small: (dictionary.small = 1) }), two: replace }),
    },
  });
  const replaced = 'r'.repeat(3000);
  expect([items.done, result, dictionary]).toEqual([6, replaced, { replaced }]);
  expect(variables).toMatchObject({ kept: 'k'.repeat(3000), replaced });
});

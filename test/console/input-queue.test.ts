import { expect, test } from 'vitest';
import { InputQueue } from '../../console/live/input-queue.ts';

const at = (type, x, more = {}) => ({ type, x, y: 0, ...more });
const text = (letters) => ({ type: 'text', text: letters });

test('input keeps its order, with fewer moves and scrolls, in batches that the server takes', async () => {
  const batches = [];
  const queue = new InputQueue(async (inputs) => void batches.push(inputs), expect.unreachable);
  const scroll = (dy) => at('scroll', 5, { dx: 0, dy });
  queue.add(at('move', 1));
  queue.add(at('move', 2), at('move', 3), at('down', 3), at('move', 4), at('up', 5), scroll(10), scroll(20));
  queue.add(...Array(100).fill(text('a')), ...Array(4).fill(text('b'.repeat(5000))));
  expect(await queue.drained()).toBe(true);
  expect(batches.map(({ length }) => length)).toEqual([1, 100, 8, 1]);
  expect(batches[1].slice(0, 5)).toEqual([at('move', 3), at('down', 3), at('move', 4), at('up', 5), scroll(30)]);
});

test('input that follows a lost request is dropped', async () => {
  const [sent, errors] = [[], []];
  const queue = new InputQueue(
    async (inputs) => {
      if (sent.push(inputs) === 1) throw new Error('Lost.');
    },
    ({ message }) => errors.push(message),
  );
  queue.add(text('1'));
  queue.add({ type: 'key', key: 'Enter' });
  expect(await queue.drained()).toBe(false);
  queue.add(text('2'));
  await queue.drained();
  expect([sent, errors]).toEqual([[[text('1')], [text('2')]], ['Lost.']]);
});

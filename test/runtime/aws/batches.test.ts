// A runner takes a batch's own step in the task that ends a path.
import { expect, test } from 'vitest';
import { defaultLeaseTimings } from '../../../shared/engine/state/services.ts';
import { isAnswer, isCommit, startRun, visiting } from './in-process.ts';

const nodes = {
  rows: { type: 'batch', items: ['a', 'b'], flow: 'fill' },
  fill: visiting('fill-${item}', { idempotent: true, next: 'send' }),
  send: visiting('send-${item}'),
};
const eachOnce = ['fill-a', 'send-a', 'fill-b', 'send-b'];

test('an item takes one task for each of its steps', async () => {
  const run = await startRun(nodes);
  expect((await run.finish()).items).toMatchObject({ done: 2 });
  expect(run.machine.told).toEqual(['rows to fill', 'fill to send', 'rows to fill', 'fill to send', 'Finish']);
  expect(run.visits()).toEqual(eachOnce);
});

test.each([
  ["before the batch's commit", (call) => isCommit(call) && call.args[1].set.lastStepOf === 'batch', 'send to rows'],
  ['before its reply', isAnswer, 'rows to fill'],
])('a runner that dies in that task, %s, is replaced with nothing sent twice', async (_when, matches, told) => {
  const run = await startRun(nodes);
  await run.machine.step();
  await run.machine.step();
  const held = run.hold(matches);
  await run.machine.send();
  (await held).runner.freeze();
  await run.clock.skip(defaultLeaseTimings.lastsMs);

  await run.machine.step();
  expect(run.machine.told.at(-1)).toBe(told);
  expect(await run.finish()).toMatchObject({ ok: true, items: { done: 2 } });
  expect(run.visits()).toEqual(eachOnce);
});

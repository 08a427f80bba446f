// What a runner has the machine do between steps: wait, ask, fan out, or go on in a new execution.
import { expect, test } from 'vitest';
import { stepsPerExecution } from '../../../shared/runtime/aws/machine-state.ts';
import { inARow, output } from '../../support/workflows.ts';
import { startRun } from './in-process.ts';

const assign = { type: 'assign', set: {} };
const resting = inARow({ rest: { type: 'wait', for: '1h' }, done: output });
const asking = inARow({
  ask: { type: 'ask', question: 'Code?', timeout: '10m' },
  done: { ...output, result: '${variables.answer}' },
});
const fanning = {
  ...inARow({ all: { type: 'each', items: ['a', 'b', 'c'], flow: 'branch', concurrency: 2 }, done: output }),
  branch: { ...output, result: '${variables.item}' },
};

/** Leaves the first execution's history room for so many steps and detours. */
const leaveRoomFor = (run, count) => run.store.updateFlow({ set: { detours: stepsPerExecution - count } });

test('a long wait holds no runner, and a task that comes early is told the rest of it', async () => {
  const run = await startRun(resting);
  expect(await run.machine.step()).toMatchObject({ next: 'Wait', seconds: 3600, seq: 0 });
  await run.runners[0].left;
  await run.clock.skip(3_598_500);
  expect(await run.machine.step()).toMatchObject({ next: 'Wait', seconds: 2 });
  await run.runners[1].left;
  expect((await run.finish()).status).toBe('completed');
  expect(run.machine.told).toEqual(['Wait', 'Wait', 'rest to done', 'Finish']);
});

test('a short wait keeps its runner', async () => {
  const run = await startRun(inARow({ rest: { type: 'wait', for: 2 }, done: output }));
  await run.machine.step();
  await run.clock.stillWaiting();
  expect((await run.finish()).status).toBe('completed');
  expect([run.machine.told, run.runners.length]).toEqual([['Wait', 'rest to done', 'Finish'], 1]);
});

test('a question holds no runner, and its answer ends the waiting state', async () => {
  const run = await startRun(asking);
  expect(await run.machine.step()).toMatchObject({ next: 'Ask', seconds: 600 });
  await run.runners[0].left;
  expect((await run.store.run()).status).toBe('waiting');
  const waiting = await run.machine.ask();
  await run.answer('1234');
  await waiting.reply;
  await run.machine.step();
  expect((await run.finish()).result).toBe('1234');
  expect(run.machine.told).toEqual(['Ask', 'ask to done', 'Finish']);
});

test('an answer that comes before the token fails the waiting state, so the machine goes on', async () => {
  const run = await startRun(asking);
  await run.machine.step();
  await run.answer('1234');
  await expect(run.machine.ask()).rejects.toMatchObject({ name: 'NotAsking' });
  await run.machine.step();
  expect((await run.finish()).result).toBe('1234');
  expect(run.machine.told).toEqual(['Ask', 'ask to done', 'Finish']);
});

test('a fan-out gives the machine its branches, and the parent holds no runner meanwhile', async () => {
  const run = await startRun(fanning);
  const detour = await run.machine.step();
  expect(detour).toMatchObject({ next: 'Fan Out', concurrency: 2, prefix: 'run-', branches: { length: 3 } });
  await run.runners[0].left;
  expect((await run.finish()).variables.branches.map(({ result }) => result)).toEqual(['a', 'b', 'c']);
  expect(run.machine.told).toEqual(['Fan Out', 'Done', 'Done', 'Done', 'all to done', 'Finish']);
});

test('a branch that has had its turn and has not ended is not started again', async () => {
  const run = await startRun(fanning);
  const detour = await run.machine.step();
  await (
    await run.machine.send({ ...detour, joined: { all: true } })
  ).reply;
  expect((await run.finish()).status).toBe('failed');
  expect(run.machine.told).toEqual(['Fan Out', 'Finish']);
});

test('a full history passes the flow to a successor execution', async () => {
  const run = await startRun(inARow({ first: assign, second: assign, third: assign, done: output }));
  await leaveRoomFor(run, 2);
  await run.machine.step();
  expect(await run.machine.step()).toMatchObject({
    seq: 2,
    since: stepsPerExecution,
    successor: `run-root-from-${stepsPerExecution}`,
  });
  expect((await run.finish()).status).toBe('completed');
  expect(run.machine.told).toEqual(['first to second', 'Successor', 'third to done', 'Finish']);
  expect(run.runners).toHaveLength(1);
});

test('a full history leaves a detour to the successor', async () => {
  const run = await startRun(resting);
  await leaveRoomFor(run, 0);
  expect(await run.machine.step()).toMatchObject({ next: 'Successor', seq: 0 });
  await run.runners[0].left;
  expect(await run.machine.step()).toMatchObject({ next: 'Wait', seconds: 3600 });
});

test('branches fill the history as steps do', async () => {
  const run = await startRun(fanning);
  await leaveRoomFor(run, 5);
  expect((await run.finish()).status).toBe('completed');
  expect(run.machine.told.slice(-2)).toEqual(['Successor', 'Finish']);
});

// How runners take a flow's tasks, give the flow up, and fail.
import { describe, expect, test } from 'vitest';
import { ServiceError } from '../../../shared/core/errors.ts';
import { limits } from '../../../shared/core/limits.ts';
import { defaultLeaseTimings } from '../../../shared/engine/state/services.ts';
import { handoffError, heartbeatSeconds, runClosedError } from '../../../shared/runtime/aws/machine-state.ts';
import { inARow, output, taking } from '../../support/workflows.ts';
import { isAnswer, isCommit, isRelease, isStartUp, lifetimeMs, startRun, visiting } from './in-process.ts';

const twoSteps = (first = visiting('first')) => inARow({ first, second: visiting('second'), done: output });
const everyStep = ['first to second', 'second to done', 'Finish'];
const outage = new ServiceError('ThrottlingException', 'Slow down.', true);

async function expectEachStepOnce(run, visits = ['first', 'second']) {
  expect((await run.finish()).status).toBe('completed');
  expect(run.visits()).toEqual(visits);
}

/** A run whose runner is in the middle of its first step. */
async function inASlowStep(first = visiting('slow')) {
  const run = await startRun(twoSteps(first));
  const task = await run.machine.send();
  await expect.poll(run.visits).toEqual(['slow']);
  return { run, task };
}

function outliveTheLease(run, runner) {
  runner.freeze();
  return run.clock.skip(defaultLeaseTimings.lastsMs);
}

describe('tasks', () => {
  test('one wake and one runner serve a whole run', async () => {
    const run = await startRun(twoSteps());
    await expectEachStepOnce(run);
    expect(run.machine.told).toEqual(everyStep);
    expect(run.runners).toHaveLength(1);
  });

  test('a duplicated wake takes no step twice', async () => {
    const { run, task } = await inASlowStep();
    expect(await run.wake().left).toMatch(/another runner/i);
    run.answerSlow();
    await task.reply;
    await expectEachStepOnce(run, ['slow', 'second']);
    expect(await run.wake().left).toMatch(/no task/);
    expect(run.machine.told).toEqual(everyStep);
  });

  test('a duplicated task takes no step twice, and a late one is refused', async () => {
    const { run, task } = await inASlowStep();
    await task.deliver();
    run.answerSlow();
    await task.reply;
    await task.deliver();
    await run.machine.step();
    await expect(task.deliver()).rejects.toMatchObject({ name: runClosedError });
    await expectEachStepOnce(run, ['slow', 'second']);
    await expect(run.machine.send()).rejects.toMatchObject({ name: runClosedError });
    expect([run.machine.told, run.runners.length]).toEqual([everyStep, 1]);
  });

  test.for([
    ['its runner', 1, (run, held) => held.lose()],
    ['a successor', 2, (run, held) => outliveTheLease(run, held.runner)],
  ])('an answer that is lost after the commit is given again by %s', async ([, runners, lose]) => {
    const run = await startRun(twoSteps());
    const answer = run.hold(isAnswer);
    await run.machine.send();
    await lose(run, await answer);
    expect(await run.machine.step()).toMatchObject({ seq: 1 });
    expect(run.visits()).toEqual(['first']);
    await expectEachStepOnce(run);
    expect([run.machine.told, run.runners.length]).toEqual([everyStep, runners]);
  });

  test('a machine of another version is told no transitions', async () => {
    const run = await startRun(twoSteps());
    run.machine.version = 'newer';
    await expectEachStepOnce(run);
    expect(run.machine.told).toEqual(['Step', 'Step', 'Finish']);
  });

  test('a long step sends heartbeats and keeps its lease', async () => {
    const { run, task } = await inASlowStep();
    for (let thirds = 0; thirds < 4; thirds++) {
      const before = task.heartbeats;
      await run.clock.skip((heartbeatSeconds * 1000) / 3);
      await expect.poll(() => task.heartbeats).toBeGreaterThan(before);
    }
    expect(await run.wake().left).toMatch(/another runner/i);
    run.answerSlow();
    await task.reply;
    await expectEachStepOnce(run, ['slow', 'second']);
  });
});

describe('leaving', () => {
  test('an idle runner leaves after 30 seconds, and the next task wakes another', async () => {
    const run = await startRun(twoSteps());
    await run.machine.step();
    await run.clock.pass(30_000);
    expect(await run.runners[0].left).toMatch(/no task/i);
    await expectEachStepOnce(run);
    expect([run.machine.told, run.runners.length]).toEqual([everyStep, 2]);
  });

  test('an idle runner stays for a task that arrives as it is leaving', async () => {
    const run = await startRun(twoSteps());
    const release = run.hold(isRelease);
    await run.machine.step();
    await run.clock.pass(30_000);
    const { proceed } = await release;
    const task = await run.machine.send();
    proceed();
    await task.reply;
    await expectEachStepOnce(run);
    expect([run.machine.told, run.runners.length]).toEqual([everyStep, 1]);
  });

  test.for([
    ['has no time for the next step', 260_000],
    ['has used half of its time', lifetimeMs / 2],
  ])('a runner that %s hands off', async ([, remainingMs]) => {
    const run = await startRun(twoSteps());
    await run.machine.step();
    run.runners[0].remainingMs = remainingMs;
    await expectEachStepOnce(run);
    expect(run.machine.told).toEqual(everyStep.toSpliced(1, 0, 'Handoff'));
    expect(run.runners).toHaveLength(2);
  });

  test('a task that is sent again during a handoff is handed off too', async () => {
    const run = await startRun(twoSteps());
    const release = run.hold(isRelease);
    await run.machine.step();
    run.runners[0].remainingMs = 260_000;
    await run.machine.send();
    const { proceed } = await release;
    const retry = await run.machine.send();
    proceed();
    expect(await retry.reply).toMatchObject({ error: handoffError });
    await expectEachStepOnce(run);
  });

  test('a runner that is short of time stays for typed input', async () => {
    const type = async ({ page, args }) => {
      await page.goto(`${args.site}/form`);
      await page.fill('input', 'Zoë');
    };
    const read = async ({ page }) => ({ typed: await page.inputValue('input') });
    const run = await startRun(
      inARow({ type: { run: type, inputs: taking('site') }, read: { run: read, timeout: '4m' }, done: output }),
    );
    await run.machine.step();
    run.runners[0].remainingMs = 260_000;
    expect((await run.finish()).variables.typed).toBe('Zoë');
    expect([run.machine.told, run.visits()]).toEqual([['type to read', 'read to done', 'Finish'], ['form']]);
  });
});

describe('failures', () => {
  test.for([
    ['does not repeat a step', false, { status: 'failed', reason: 'interrupted' }, ['slow']],
    ['repeats an idempotent step', true, { status: 'completed' }, ['slow', 'slow', 'late', 'second']],
  ])("a frozen runner's successor %s, and the frozen one cannot act", async ([, idempotent, record, visits]) => {
    const { run } = await inASlowStep(visiting('slow late', { idempotent }));
    const [frozen] = run.runners;
    await outliveTheLease(run, frozen);
    run.answerSlow();
    expect(await run.finish()).toMatchObject(record);
    frozen.thaw();
    expect(await frozen.left).toMatch(/taken over/);
    expect(run.visits()).toEqual(visits);
  });

  test('a frozen runner cannot commit once it has a successor', async () => {
    const run = await startRun(twoSteps());
    const [first, second] = [run.hold(isCommit), run.hold(isCommit)];
    await run.machine.send();
    const stale = await first;
    await outliveTheLease(run, stale.runner);
    const retry = await run.machine.send();
    const fresh = await second;
    stale.runner.thaw();
    stale.proceed();
    expect(await stale.runner.left).toMatch(/taken over/);
    expect((await run.store.flow()).seq).toBe(0);
    fresh.proceed();
    await retry.reply;
    expect(await run.finish()).toMatchObject({ reason: 'interrupted' });
    expect([run.machine.told, run.visits()]).toEqual([['Finish'], ['first']]);
  });

  const die = (run, held) => outliveTheLease(run, held.runner);
  const meetAnOutage = (_run, held) => (held.fail(outage), held.runner.left);
  const failed = (text) => ({ reason: 'internal', error: { message: expect.stringContaining(text) } });
  test.for([
    [limits.runnersForAStep - 1, 'die', 'completes', die, { status: 'completed' }, ['first', 'second']],
    [limits.runnersForAStep, 'die', 'fails', die, failed('runnerMemoryMb'), []],
    [limits.runnersForAStep, 'meet an outage', 'fails', meetAnOutage, failed(outage.message), []],
  ])('if %i runners in a row %s at one step, the run %s', async ([count, , , stop, record, visits]) => {
    const run = await startRun(twoSteps());
    for (let stopped = 0; stopped < count; stopped++) {
      const startUp = run.hold(isStartUp);
      await run.machine.send();
      await stop(run, await startUp);
    }
    expect(await run.finish()).toMatchObject(record);
    expect(run.visits()).toEqual(visits);
  });

  test('a transient AWS error hands the task on', async () => {
    const run = await startRun(twoSteps());
    run.hold(isStartUp).then(({ fail }) => fail(outage));
    await expectEachStepOnce(run);
    expect(run.machine.told).toEqual(['Handoff', ...everyStep]);
  });

  test('a transient AWS error at the commit does not repeat the step', async () => {
    const run = await startRun(twoSteps());
    run.hold(isCommit).then(({ fail }) => fail(outage));
    expect(await run.finish()).toMatchObject({ reason: 'interrupted' });
    expect([run.machine.told, run.visits()]).toEqual([['Handoff', 'Finish'], ['first']]);
  });

  test.for([
    ['a lasting AWS error', new ServiceError('AccessDeniedException', 'Denied.', false)],
    ['any other fault', new TypeError('Broken.')],
  ])('%s fails the run', async ([, error]) => {
    const run = await startRun(twoSteps());
    run.hold(isStartUp).then(({ fail }) => fail(error));
    expect(await run.finish()).toMatchObject(failed(error.message));
    expect([run.machine.told, run.visits()]).toEqual([['Finish'], []]);
  });
});

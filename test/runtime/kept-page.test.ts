// A question whose answer needs the live page is open for as long as that page is kept, and no longer.
import { expect, test } from 'vitest';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { storeAnswer } from '../../shared/runs/questions/answer.ts';
import { holdLimitsOf } from '../../shared/runtime/parking.ts';
import { questionOf } from '../runs/person.ts';
import { user, workflowFolder } from '../support/cli.ts';
import { prepare } from '../support/engine.ts';
import { inARow } from '../support/workflows.ts';
import { startRun } from './aws/in-process.ts';
import { StillClock } from './still-clock.ts';

const minute = 60_000;
const approving = (ask = {}) =>
  inARow({
    fill: {
      run: async ({ page }) => {
        await page.setContent('<input>');
        await page.fill('input', 'typed');
      },
      idempotent: true,
    },
    approve: { type: 'ask', question: 'Send it?', timeout: '1h', ...ask },
    read: { run: async ({ page }) => ({ value: await page.inputValue('input') }), idempotent: true },
  });
const minutesLeft = ({ expiresAt }, clock) => (Date.parse(expiresAt) - clock.now()) / minute;

test('serve keeps a page with typed input for as long as its question is open', async () => {
  const clock = new StillClock();
  const { services, store, go } = await prepare({ nodes: approving() }, { clock });
  const ended = go({ holdLimits: holdLimitsOf.serve });
  expect(minutesLeft(await questionOf(store), clock)).toBe(60);
  await clock.pass(6 * minute);
  await storeAnswer(services, store, services.cipher, { answer: 'yes' });
  expect(await ended).toMatchObject({ ok: true, variables: { value: 'typed' } });
});

test('keepPage is the deadline of a question that needs its page', async () => {
  const clock = new StillClock();
  const { store, go } = await prepare({ nodes: approving({ keepPage: '1m' }) }, { clock });
  const ended = go({ holdLimits: holdLimitsOf.serve });
  expect(minutesLeft(await questionOf(store), clock)).toBe(1);
  await clock.pass(minute);
  expect(await ended).toMatchObject({
    reason: 'no_answer',
    error: { message: expect.stringContaining('as long as the page could be kept') },
  });
});

test("in a stack, the deadline is within the runner's life, and the page is kept until then", async () => {
  const run = await startRun(approving());
  const { machine, clock, store } = run;
  while ((await machine.step()).next !== 'Ask');
  const left = minutesLeft(await questionOf(store), clock);
  expect(left).toBe(14.5);
  await clock.pass(left * minute - 1);
  await run.answer('yes');
  expect(await run.finish()).toMatchObject({ ok: true, variables: { value: 'typed' } });
});

test('a question is withdrawn when its process stops, and asked again after a recovery', async () => {
  const { services, store, go } = await prepare({ onBrowserLost: 'fill', nodes: approving() });
  const pause = new AbortController();
  const paused = go({ pause: pause.signal });
  const first = await questionOf(store);
  pause.abort();
  expect(await paused).toMatchObject({ status: 'running', questions: [] });
  await expect(storeAnswer(services, store, services.cipher, { answer: 'yes' })).rejects.toThrow('is gone');

  const ended = go({ resume: {} });
  await questionOf(store, ({ id }) => id !== first.id);
  await storeAnswer(services, store, services.cipher, { answer: 'yes' });
  expect([(await ended).ok, (await readRecord(store)).variables.value]).toEqual([true, 'typed']);
});

test('the question of a process that was killed takes no answer, and its run shows that nothing runs it', async () => {
  const { start, cli } = user();
  const running = start(['run', workflowFolder({ nodes: approving() })]);
  await expect.poll(() => running.output.stderr).toContain('? Send it?');
  running.child.kill('SIGKILL');
  await running.done;
  expect(await cli('answer', running.runId(), 'yes')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is gone'),
  });
  expect((await cli('runs', '--json')).json).toMatchObject([{ status: 'running', isAbandoned: true }]);
  expect((await cli('resume', running.runId(), '--json')).json).toMatchObject({
    reason: 'browser_lost',
    error: { node: 'approve' },
  });
});

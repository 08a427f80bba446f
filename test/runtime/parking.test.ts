import { expect, test } from 'vitest';
import { storeAnswer } from '../../shared/runs/questions/answer.ts';
import { holdLimitsOf, shouldPark } from '../../shared/runtime/parking.ts';
import { prepare } from '../support/engine.ts';
import { inARow, output } from '../support/workflows.ts';
import { startRun } from './aws/in-process.ts';
import { StillClock } from './still-clock.ts';

const [since, fiveMinutes, year] = [1_000_000, 5 * 60_000, 365 * 86_400_000];

// How long each kind of process holds each kind of wait: with no browser, and with one.
const holds = [
  ['terminal', 'sleep', Infinity, Infinity],
  ['terminal', 'ask', Infinity, Infinity],
  ['command', 'sleep', Infinity, Infinity],
  ['command', 'ask', 0, fiveMinutes],
  ['serve', 'sleep', 10_000, fiveMinutes],
  ['serve', 'ask', 0, fiveMinutes],
  ['runner', 'sleep', 2000, fiveMinutes],
  ['runner', 'ask', 0, fiveMinutes],
].flatMap(([who, kind, bare, withBrowser]) => [
  { who, kind, hasBrowser: false, ms: bare },
  { who, kind, hasBrowser: true, ms: withBrowser },
]);

test('the table covers every kind of process', () => {
  expect(new Set(holds.map(({ who }) => who))).toEqual(new Set(Object.keys(holdLimitsOf)));
});

test.for(holds)('$who holds $kind for $ms ms (browser: $hasBrowser)', ({ who, kind, hasBrowser, ms }) => {
  const parks = (lengthMs, afterMs) =>
    shouldPark({ kind, since, until: since + lengthMs }, holdLimitsOf[who], hasBrowser, since + afterMs);
  if (ms === Infinity) expect([parks(year, 0), parks(year, year)]).toEqual([false, false]);
  // A sleep goes by its length, and a question by how long it has been open.
  else if (kind === 'sleep') expect([parks(ms, 0), parks(ms, ms), parks(ms + 1, 0)]).toEqual([false, false, true]);
  else expect([parks(year, ms - 1), parks(year, ms)]).toEqual([false, true]);
});

// The first question is answered just in time for the open page, and the second is not.
const ask = { type: 'ask', question: 'Code?', timeout: '1h' };
const nodes = inARow({
  open: { run: async ({ page }) => void (await page.evaluate(() => (globalThis.kept = 'In memory'))) },
  first: ask,
  read: { run: async ({ page }) => ({ kept: await page.evaluate(() => globalThis.kept) }) },
  second: ask,
  done: output,
});
const parkedWithItsPage = { node: 'second', checkpoint: expect.anything() };
const completed = { status: 'completed', variables: { kept: 'In memory', answer: 'late' } };

test('a runner holds an open page through a question for five minutes, and then parks', async () => {
  const run = await startRun(nodes);
  const { machine, clock } = run;
  await machine.step();
  await machine.step();
  await clock.pass(fiveMinutes - 1);
  await clock.stillWaiting();
  await run.answer('in time');
  while ((await machine.step()).next !== 'Ask');
  await clock.pass(fiveMinutes);
  await run.runners[0].left;
  expect(await run.store.flow()).toMatchObject(parkedWithItsPage);

  await run.answer('late');
  await machine.step();
  expect(await run.finish()).toMatchObject(completed);
  expect(run.runners).toHaveLength(2);
});

test('the local runtime holds an open page through a question for five minutes, and then parks', async () => {
  const clock = new StillClock();
  const { services, store, go } = await prepare({ nodes }, { clock });
  const parked = go({ holdLimits: holdLimitsOf.serve });
  await clock.pass(fiveMinutes - 1);
  await clock.stillWaiting();
  await storeAnswer(services, store, services.cipher, { answer: 'in time' });
  await expect.poll(async () => (await store.flow()).node).toBe('second');
  await clock.pass(fiveMinutes);
  expect((await parked).status).toBe('waiting');
  expect(await store.flow()).toMatchObject(parkedWithItsPage);

  await storeAnswer(services, store, services.cipher, { answer: 'late' });
  expect(await go({ holdLimits: holdLimitsOf.serve })).toMatchObject(completed);
});

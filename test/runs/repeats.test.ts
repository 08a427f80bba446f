import { expect, test } from 'vitest';
import { runWorkflow } from '../support/engine.ts';
import { testRuntime } from '../support/runtime.ts';
import { site } from '../support/site.ts';
import { output } from '../support/workflows.ts';

test('a run that is cancelled before its once step has acted leaves the key free', async () => {
  const portal = await site();
  const { start, run, cancel } = await testRuntime({ allow: [portal.host] });
  const exec = async () => {
    if (dictionary.thinks) await new Promise((resolve) => (Chat.writeOut('Thinking'), setTimeout(resolve, 250_000)));
    await Http.post(`${dictionary.site}/pay`, '');
  };
  const workflow = { nodes: { pay: { exec, once: 'pay-1' } } };
  const { store, ended } = await start(workflow, { site: portal, inputs: { thinks: true } });
  await expect.poll(() => Array.fromAsync(store.events.after(0), ({ text }) => text)).toContain('Thinking');
  expect((await run(workflow, { site: portal })).error.name).toBe('OutcomeUnknown');

  await cancel(store);
  expect((await ended).status).toBe('cancelled');
  expect([(await run(workflow, { site: portal })).ok, portal.hits('/pay').length]).toEqual([true, 1]);
});

test('a loop that starts again because its body has changed the list says so', async () => {
  const { events, ok } = await runWorkflow(
    {
      nodes: {
        rows: { type: 'loop', items: '${dictionary.rows}', as: 'row', body: 'change', next: 'end' },
        change: { type: 'assign', set: { rows: [1, 3] }, next: 'rows' },
        end: output,
      },
    },
    { inputs: { rows: [1, 2] } },
  );
  expect(ok).toBe(true);
  expect(events.filter(({ type }) => type === 'log.warning')).toMatchObject([
    { node: 'rows', text: expect.stringContaining('starts again from its first item') },
  ]);
});

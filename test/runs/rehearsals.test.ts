import { expect, test } from 'vitest';
import { retryRequest } from '../../shared/runs/items/retry.ts';
import { OnceKeys } from '../../shared/storage/once.ts';
import { testRuntime } from '../support/runtime.ts';
import { bundleOf, output, pathOf, workflowFiles } from '../support/workflows.ts';
import { claims, desk, filing, inABrowser, overHttp, statusesOf } from './desk.ts';
import { openBucket } from './jobs.ts';

const request = { rehearse: true };
const passes = { exec: () => undefined, idempotent: true };
const fails = { exec: () => Promise.reject(new Error('The field is gone.')), idempotent: true };
const submits = { exec: () => Promise.reject(new Error('It must not run.')) };

test('a batch is rehearsed for three items, and leaves the real run all of its work', async () => {
  const [portal, objectAt] = [await desk(), await openBucket()];
  const runtime = await testRuntime({ allow: [portal.host] });
  const workflow = filing({}, inABrowser, { deliver: `s3://books/${runtime.name}` });
  await runtime.run({ ...workflow, deliver: undefined }, claims(portal, 'a'));

  const run = await runtime.run(workflow, { ...claims(portal, 'abcde'), request });
  expect(run).toMatchObject({
    ok: true,
    isRehearsal: true,
    outcome: 'rehearsed',
    items: { total: 3, done: 0, rehearsed: 3 },
  });
  expect(run.steps.filter(({ wasNotRun }) => wasNotRun).map(({ node }) => node)).toEqual(Array(3).fill('submit'));
  expect([portal.sent(), portal.hits('/form').length]).toEqual([['a'], 4]);
  expect(String(await run.download('results.csv'))).toContain('b,rehearsed');
  expect(await objectAt(`${runtime.name}/results.csv`).catch(() => undefined)).toBeUndefined();
  expect(await new OnceKeys(runtime.stores.storage, runtime.name).holderOf('claim-b')).toBeUndefined();

  const bundle = bundleOf(workflowFiles(workflow));
  await expect(retryRequest(runtime.stores, await runtime.cipher(), run.store, bundle)).rejects.toThrow(
    'is a rehearsal',
  );
  const real = await runtime.run(workflow, claims(portal, 'ab'));
  expect([await statusesOf(real), real.isRehearsal]).toEqual(['skipped done', undefined]);
  expect(String(await objectAt(`${runtime.name}/results.csv`))).toContain('b,done');
});

test('each path stops at its own node, and nothing runs that relies on it', async () => {
  const nodes = {
    first: { ...passes, next: ['sub', 'both', 'last'] },
    sub: { type: 'call', flow: 'submit', next: 'after' },
    both: { type: 'parallel', flows: ['submit', 'last'], next: 'after' },
    submit: { ...submits, once: 'key', next: 'after' },
    after: fails,
    last: passes,
    sign_out: submits,
  };
  const run = await (await testRuntime()).run({ finally: 'sign_out', nodes }, { request });
  expect(run).toMatchObject({ ok: true, outcome: 'rehearsed' });
  expect(pathOf(run)).toEqual(['first', 'sub', 'submit', 'both', 'last', 'sign_out']);
});

const rejects = `import { Rejected } from 'stepwright'; export const exec = () => { throw new Rejected('Choose a region.'); };`;
const lookUp = { run: () => Promise.reject(new Error('The field is gone.')), idempotent: true, instructions: 'Look.' };
test.each([
  ['an error edge', { nodes: { look: { ...fails, error: 'done' }, done: output } }, 'rehearsal_failed', 'is gone'],
  ['finally', { finally: 'out', nodes: { look: passes, out: fails } }, 'rehearsal_failed', 'is gone'],
  ['a person', { nodes: { look: { ...lookUp, onScriptFailure: 'person' } } }, 'script_failed', 'is gone'],
  ['a failed item', filing({ setup: undefined, attempts: 1 }, { fill: fails }), 'rehearsal_failed', 'line 1 is failed'],
  [
    'a rejection of each item',
    filing({ setup: undefined }, { fill: { ...passes, exec: rejects } }),
    'rehearsal_failed',
    'region',
  ],
  ['a setup that it cannot run', filing({}, { ...overHttp, sign_in: submits }), 'batch_stopped', 'idempotent: true'],
])('a fault is not hidden by %s', async (_what, workflow, reason, message) => {
  const runtime = await testRuntime();
  const run = await runtime.run(
    { captureFailures: false, ...workflow },
    { inputs: { claims: [{ id: 'a' }] }, request },
  );
  expect(run).toMatchObject({
    ok: false,
    isRehearsal: true,
    reason,
    error: { message: expect.stringContaining(message) },
  });
  await expect(runtime.resume(run.store, { from: Object.keys(workflow.nodes)[0] })).rejects.toThrow('is a rehearsal');
});

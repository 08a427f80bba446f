// Each test compares the statuses that a batch shows with what the site has received.
import { describe, expect, test, vi } from 'vitest';
import { readItem } from '../../shared/runs/items/list.ts';
import { retryRequest } from '../../shared/runs/items/retry.ts';
import { settleItem, settleKey } from '../../shared/runs/items/settle.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { readTable } from '../../shared/tables/read.ts';
import { writeTable } from '../../shared/tables/write.ts';
import { report } from '../support/runs.ts';
import { testRuntime } from '../support/runtime.ts';
import { bundleOf, pathOf, to, workflowFiles } from '../support/workflows.ts';
import { claims, desk, filing, inABrowser, itemsOf, overHttp, statusesOf } from './desk.ts';

async function setUp(faults) {
  const portal = await desk(faults);
  return { portal, runtime: await testRuntime({ allow: [portal.host] }) };
}

const none = { done: 0, rejected: 0, failed: 0, unknown: 0, skipped: 0, pending: 0 };

test('each row of a file is filed once on one page, and the results say what became of it', async () => {
  const { portal, runtime } = await setUp({ c: ['refuse'] });
  const csv = '\uFEFFMarch claims\r\n\r\nID;Amount\r\na;1,50\r\nb;lots\r\nc;2\r\n\r\na;3\r\n=d;4\r\n';
  const batch = { items: undefined, file: 'uploads/claims.csv', columns: { id: 'text', amount: 'number' } };
  const run = await runtime.run(filing(batch, inABrowser), { site: portal, uploads: { 'claims.csv': csv } });

  expect(run).toMatchObject({ ok: true, items: { ...none, total: 5, done: 2, rejected: 3 } });
  expect([portal.filed, portal.hits('/sign-in').length]).toEqual([['a', '=d'], 1]);
  expect(await itemsOf(run)).toMatchObject([
    {
      index: 0,
      line: 4,
      key: 'claim-a',
      status: 'done',
      result: { reference: 'R-a' },
      attempts: 1,
      row: { amount: 1.5 },
    },
    { line: 5, status: 'rejected', reason: expect.stringMatching(/5.*Amount/i), attempts: 0 },
    { line: 6, status: 'rejected', reason: 'No such member.', attempts: 1 },
    { line: 8, status: 'rejected', reason: 'Line 8: it repeats the key "claim-a" of line 4.' },
    { line: 9, status: 'done' },
  ]);
  const lines = String(await run.download('results.csv')).split('\r\n');
  expect([lines[0], lines[1], lines[5]]).toEqual([
    '\uFEFFID;Amount;status;reason;reference',
    'a;"1,50";done;;R-a',
    "'=d;4;done;;R-=d",
  ]);

  expect(run.steps.map(({ node, item }) => `${node}${item ?? ''}`).join(' ')).toBe(
    'claims sign_in fill0 submit0 fill2 submit2 fill4 submit4 claims',
  );
  expect((await readItem(run.store, 2)).steps).toMatchObject([
    { node: 'fill' },
    { error: { screenshot: expect.any(String) } },
  ]);
  const started = run.events.filter(({ type }) => type === 'step.started');
  expect(started.map(({ node, item }) => [node, item])).toEqual(run.steps.map(({ node, item }) => [node, item]));
  expect(run.variables.batch).toEqual(run.items);
  expect(run.variables).not.toHaveProperty('item');
});

test('a workbook gets a workbook back', async () => {
  const { portal, runtime } = await setUp();
  const uploads = {
    'in.xlsx': Buffer.from(await writeTable({ header: ['id', 'status'], rows: [['007', 'new']] }, 'xlsx')),
  };
  const run = await runtime.run(filing({ items: undefined, file: 'uploads/in.xlsx' }), { site: portal, uploads });
  const { header, rows } = await readTable(await run.download('results.xlsx'), 'results.xlsx', {});
  expect([header, rows[0].cells]).toEqual([
    ['id', 'status', 'status (2)', 'reason', 'reference'],
    ['007', 'new', 'done', '', 'R-007'],
  ]);
});

test('a file that is ambiguous or missing is refused before anything is sent', async () => {
  const { portal, runtime } = await setUp();
  const workflow = filing({ items: undefined, file: 'uploads/in.csv', columns: { id: 'text', day: 'date' } });
  const ambiguous = await runtime.run(workflow, { site: portal, uploads: { 'in.csv': 'id,day\na,05/01/2026' } });
  const missing = await runtime.run(workflow, { site: portal, uploads: { 'other.csv': '' } });
  expect([ambiguous.reason, ambiguous.error.message]).toEqual(['invalid_input', expect.stringContaining('dateOrder')]);
  expect(missing.error.message).toBe('There is no file "uploads/in.csv". The run has uploads/other.csv.');
  expect(portal.requests).toEqual([]);
});

test('a later run skips what is done, with no sign-in, and sends again what was rejected', async () => {
  const { portal, runtime } = await setUp({ b: ['refuse'] });
  const first = await runtime.run(filing(), claims(portal, 'ab'));
  const second = await runtime.run(filing(), claims(portal, 'a'));
  expect(await itemsOf(second)).toMatchObject([{ status: 'skipped', result: { reference: 'R-a' }, runId: first.id }]);
  expect([second.ok, portal.hits('/sign-in').length]).toEqual([true, 1]);
  expect(await statusesOf(await runtime.run(filing(), claims(portal, 'ab')))).toBe('skipped done');
  expect(portal.filed).toEqual(['a', 'b']);
});

test('an item that only reads is done once too, and shares its key with once', async () => {
  const { portal, runtime } = await setUp();
  const reading = filing({}, { ...overHttp, fill: { ...overHttp.fill, next: undefined } });
  await runtime.run(reading, claims(portal, 'a'));
  const step = await runtime.run({ nodes: { pay: { exec: () => 1, once: 'claim-a' } } });
  expect([step.error.name, await statusesOf(await runtime.run(reading, claims(portal, 'a')))]).toEqual([
    'AlreadyDone',
    'skipped',
  ]);
});

describe('when the portal goes down', () => {
  test('the batch stops, nothing is called rejected, and resume goes on with the rest', async () => {
    const { portal, runtime } = await setUp();
    portal.onSubmit = async () => void (portal.isDown = portal.filed.length === 1);
    const run = await runtime.run(filing({ stopAfter: 2, key: undefined }), claims(portal, 'abcde'));
    expect(run).toMatchObject({ status: 'failed', reason: 'batch_stopped', ok: false });
    expect(run.error.message).toMatch(/2 items in a row have failed.*Setup failed at "sign_in"/);
    expect((await itemsOf(run)).map(({ status, attempts }) => `${status} ${attempts}`)).toEqual([
      'done 1',
      'failed 2',
      'failed 2',
      'pending 0',
      'pending 0',
    ]);
    expect(String(await run.download('results.csv'))).toMatch(/^e,pending,,/m);

    portal.isDown = false;
    await expect(runtime.resume(run.store, { from: 'submit' })).rejects.toThrow('Resume from "claims"');
    expect(await runtime.resume(run.store, {})).toMatchObject({ ok: true, items: { total: 5, done: 5 } });
    expect(portal.sent()).toEqual([...'abcde']);
  });

  test('a run whose error edge ends well is still not ok', async () => {
    const { portal, runtime } = await setUp();
    portal.isDown = true;
    const nodes = {
      ...overHttp,
      told: { type: 'output', result: '${variables.error.name} ${variables.batch.pending}' },
    };
    const run = await runtime.run(filing({ error: 'told' }, nodes), claims(portal, 'abc'));
    expect(run).toMatchObject({ status: 'completed', ok: false, result: 'BatchStopped 3' });
    expect(portal.hits('/sign-in')).toHaveLength(2);
  });

  test('a sign-in that is refused is not tried again', async () => {
    const { portal, runtime } = await setUp();
    const refused = { type: 'output', outcome: 'failure', result: { reason: 'Wrong password.' } };
    const nodes = { ...overHttp, sign_in: { ...overHttp.sign_in, next: 'refused' }, refused };
    const run = await runtime.run(filing({}, nodes), claims(portal, 'ab'));
    expect([run.error.message, await statusesOf(run), portal.requests.length]).toEqual([
      'The batch has stopped. Setup failed at "refused": Wrong password.',
      'pending pending',
      1,
    ]);
  });
});

describe('an item whose submit gets no reply', () => {
  test.each([
    ['a script', overHttp],
    ['a page', inABrowser],
  ])('from %s is looked up, and sent again only if the site does not have it', async (_how, nodes) => {
    const { portal, runtime } = await setUp({ a: ['hang up'], b: ['lose'] });
    const run = await runtime.run(filing({ check: 'look_up' }, nodes), claims(portal, 'abc'));
    expect([run.ok, await statusesOf(run), portal.filed, portal.sent()]).toEqual([
      true,
      'done done done',
      [...'abc'],
      [...'abbc'],
    ]);
    expect(portal.hits('/sign-in')).toHaveLength(3);
  });

  test('stays unknown without a check, until a later run with one settles it in both runs', async () => {
    const { portal, runtime } = await setUp({ a: ['hang up'], b: ['lose'] });
    const first = await runtime.run(filing(), claims(portal, 'ab'));
    expect([first.status, first.ok, await statusesOf(first)]).toEqual(['completed', false, 'unknown unknown']);
    const second = await runtime.run(filing({ stopAfter: 1 }), claims(portal, 'abc'));
    expect([await statusesOf(second), portal.sent()]).toEqual(['unknown unknown done', [...'abc']]);

    const third = await runtime.run(filing({ check: 'look_up' }), claims(portal, 'ab'));
    expect([await statusesOf(third), portal.filed]).toEqual(['done done', [...'acb']]);
    expect([await statusesOf(first), await statusesOf(second)]).toEqual(['done failed', 'skipped failed done']);
  });

  test('stays unknown if the check cannot tell', async () => {
    const { portal, runtime } = await setUp({ a: ['lose'] });
    const nodes = { ...overHttp, look_up: { exec: () => ({ found: 0 }), idempotent: true } };
    const run = await runtime.run(filing({ check: 'look_up' }, nodes), claims(portal, 'a'));
    expect(await itemsOf(run)).toMatchObject([
      { status: 'unknown', reason: expect.stringContaining('could not tell') },
    ]);
    expect(portal.sent()).toEqual(['a']);
  });

  test('is not rejected by an error edge that leads to a failure output', async () => {
    const { portal, runtime } = await setUp({ a: ['hang up'] });
    const nodes = {
      ...overHttp,
      submit: { ...overHttp.submit, error: 'bad' },
      bad: { type: 'output', outcome: 'failure' },
    };
    expect(await statusesOf(await runtime.run(filing({}, nodes), claims(portal, 'a')))).toBe('unknown');
  });

  test('is settled by a person, which corrects the run and its results', async () => {
    const { portal, runtime } = await setUp({ a: ['hang up'], b: ['lose'] });
    const run = await runtime.run(filing(), claims(portal, 'ab'));
    await settleKey(runtime.stores, runtime.name, 'claim-a', 'done');
    await settleItem(runtime.stores, run.store, 1, 'free');
    await expect(settleItem(runtime.stores, run.store, 0, 'free')).rejects.toThrow('Only an unknown item');
    const settled = await report(run.store);
    expect(settled.items).toEqual({ ...none, total: 2, done: 1, failed: 1 });
    expect(String(await settled.download('results.csv'))).toMatch(/a,done,.*\r\nb,failed,/);
    expect(await statusesOf(await runtime.run(filing(), claims(portal, 'ab')))).toBe('skipped done');
  });
});

test('with no key, each item goes to one retry only, and a run that was retried is not resumed', async () => {
  const { portal, runtime } = await setUp({ a: ['lose'] });
  const workflow = filing({ key: undefined, stopAfter: 1 });
  const retry = async ({ store }, current = workflow) => {
    const request = await retryRequest(runtime.stores, await runtime.cipher(), store, bundleOf(workflowFiles(current)));
    return runtime.run(current, { request });
  };
  const first = await runtime.run(workflow, { ...claims(portal, 'abc'), request: { cookies: { seen: 'yes' } } });
  expect(await statusesOf(first)).toBe('unknown pending pending');
  const { claims: renamed, ...others } = workflow.nodes;
  await expect(retry(first, { nodes: { renamed, ...others } })).rejects.toThrow(
    'no longer has the batch node "claims"',
  );

  expect(await itemsOf(await retry(first))).toMatchObject([
    { line: 2, status: 'done' },
    { line: 3, status: 'done' },
  ]);
  await expect(retry(first)).rejects.toThrow('went to the run');
  await expect(runtime.resume(first.store, {})).rejects.toThrow('has been retried');
  await settleItem(runtime.stores, first.store, 0, 'free');
  expect(await itemsOf(await retry(first))).toMatchObject([{ line: 1, status: 'done' }]);
  expect(portal.filed).toEqual([...'bca']);
});

test('two batches of a run have items and a results file each, also in branches', async () => {
  const runtime = await testRuntime();
  const nodes = {
    lists: { type: 'each', items: [['a', 'b'], ['c']], flow: 'all' },
    all: { type: 'batch', items: '${item}', flow: 'echo' },
    echo: { type: 'output', result: '${item}' },
  };
  const run = await runtime.run({ nodes });
  expect((await itemsOf(run)).map(({ result }) => result).toSorted()).toEqual([...'abc']);
  expect([run.items.done, run.files.map(({ path }) => path).toSorted()]).toEqual([3, ['results-2.csv', 'results.csv']]);
});

test("each item has its own budget, starts from the batch's variables, and ends at an output", async () => {
  const runtime = await testRuntime();
  const nodes = {
    all: { type: 'batch', items: [1, 2, 3, 4], setup: 'prepare', flow: 'count', attempts: 1, next: 'end' },
    prepare: { exec: () => ({ seen: 'setup' }) },
    count: {
      exec: ({ seen, item }) => ({ seen: seen + item, passes: (dictionary.passes = (dictionary.passes ?? 0) + 1) }),
      props: { seen: '${variables.seen}', item: '${item}' },
      next: 'choose',
    },
    choose: { type: 'condition', if: '${item} == 2', next: 'count', else: 'odd' },
    odd: { type: 'condition', if: '${item} == 3', next: 'refuse', else: 'accept' },
    refuse: { type: 'output', outcome: 'failure', result: 'Not a three.' },
    accept: { type: 'output', result: '${variables.seen} ${variables.passes}' },
    end: { type: 'output', result: '${variables.seen}' },
  };
  const run = await runtime.run({ maxSteps: 4, nodes });
  expect(await itemsOf(run)).toMatchObject([
    { status: 'done', result: 'setup1 1' },
    { status: 'failed', reason: expect.stringContaining('maxSteps') },
    { status: 'rejected', reason: 'Not a three.' },
    { status: 'done', result: 'setup4 1' },
  ]);
  expect([run.status, run.result]).toEqual(['completed', 'setup']);
});

test('an item can ask a question, and its branches send under its key', async () => {
  const { portal, runtime } = await setUp({ a: ['hang up'] });
  const ask = { type: 'ask', question: 'File ${item.id}?', next: 'both' };
  const nodes = { ...overHttp, ask, both: { type: 'parallel', flows: ['fill'] } };
  const { store, ended } = await runtime.start(filing({ flow: 'ask' }, nodes), claims(portal, 'a'));
  await vi.waitFor(async () => expect((await readRecord(store)).question).toBe('File a?'), { timeout: 60_000 });
  await runtime.answer(store, { answer: 'yes' });
  expect([await statusesOf(await ended), portal.sent()]).toEqual(['unknown', ['a']]);
});

test('lanes share one sign-in and work at the same time, each item in one of them', async () => {
  const { portal, runtime } = await setUp({ e: ['refuse'] });
  const together = Promise.withResolvers();
  portal.onForm = () => (portal.hits('/form').length === 2 ? together.resolve() : together.promise);
  const run = await runtime.run(filing({ concurrency: 2 }, inABrowser), claims(portal, 'abcde'));
  expect([run.ok, await statusesOf(run), portal.sent().toSorted()]).toEqual([
    true,
    'done done done done rejected',
    [...'abcde'],
  ]);
  expect(pathOf(run)).toEqual(['claims', 'sign_in', 'claims']);
  expect(pathOf(await readItem(run.store, 3))).toEqual(['fill', 'submit']);
});

test('lanes stop together', async () => {
  const { portal, runtime } = await setUp();
  portal.onForm = async () => void (portal.isDown = true);
  const nodes = { ...overHttp, submit: { ...overHttp.submit, idempotent: true } };
  const run = await runtime.run(filing({ concurrency: 2, stopAfter: 2 }, nodes), claims(portal, 'abcdefgh'));
  expect([run.reason, run.items.failed + run.items.pending]).toEqual(['batch_stopped', 8]);
  expect(run.items.failed).toBeLessThanOrEqual(3);
});

test('of two runs that reach an item together, one sends it and the other skips it', async () => {
  const { portal, runtime } = await setUp();
  const together = Promise.withResolvers();
  portal.onForm = () => (portal.hits('/form').length === 2 ? together.resolve() : together.promise);
  const runs = await Promise.all([1, 2].map(() => runtime.run(filing({ check: 'look_up' }), claims(portal, 'a'))));
  expect([(await Promise.all(runs.map(statusesOf))).toSorted(), portal.sent()]).toEqual([['done', 'skipped'], ['a']]);
});

test('a run that is cancelled during a submit leaves that item unknown, runs finally, and can be resumed', async () => {
  const { portal, runtime } = await setUp();
  portal.onSubmit = (id) => id === 'b' && new Promise(() => undefined);
  const nodes = {
    ...overHttp,
    leave: { exec: ({ item }) => ({ left: `with "${item}"` }), props: { item: '${item.id}' } },
  };
  const { store, ended } = await runtime.start(
    filing({ check: 'look_up' }, nodes, { finally: 'leave' }),
    claims(portal, 'abc'),
  );
  await vi.waitFor(() => expect(portal.filed).toContain('b'), { timeout: 60_000 });
  await runtime.cancel(store);
  const run = await ended;
  expect([run.reason, await statusesOf(run), run.variables.left]).toEqual([
    'user_requested',
    'done unknown pending',
    'with ""',
  ]);
  expect([(await runtime.resume(store, {})).ok, portal.sent()]).toEqual([true, [...'abc']]);
});

test("an item's reason names the element that its script was waiting for", async () => {
  const runtime = await testRuntime();
  const nodes = {
    all: { type: 'batch', items: [1], flow: 'fill', attempts: 1 },
    fill: { run: ({ page }) => page.fill('#member', '1', { timeout: 1000 }), idempotent: true },
  };
  const [{ reason }] = await itemsOf(await runtime.run({ captureFailures: false, nodes }));
  expect(reason).toBe("page.fill: Timeout 1000ms exceeded. (waiting for locator('#member'))");
});

test('a model does not take over from a script that may have sent the item', async () => {
  const { portal, runtime } = await setUp();
  const submit = {
    run: async ({ page }) => {
      await Promise.all([page.waitForURL(/claims/), page.click('button')]);
      throw new Error('No receipt.');
    },
    instructions: 'File the claim.',
    transitions: to('end'),
  };
  const nodes = { ...inABrowser, submit, end: { type: 'output' } };
  const run = await runtime.run(filing({}, nodes), claims(portal, 'a'));
  expect(await itemsOf(run)).toMatchObject([{ status: 'unknown', reason: 'No receipt.' }]);
});

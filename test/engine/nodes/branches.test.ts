import { describe, expect, test } from 'vitest';
import { runWorkflow } from '../../support/engine.ts';
import { attachment, site } from '../../support/site.ts';
import { inARow, output, pathOf, taking } from '../../support/workflows.ts';

const completed = (result) => ({ status: 'completed', outcome: 'success', result, error: null });

test('each gives a branch its item and a copy of the variables, and writes its dictionary back', async () => {
  const nodes = {
    ...inARow({
      first: () => ({ item: 'shadowed', rate: 2 }),
      all: { type: 'each', items: '${dictionary.order.rows}', flow: 'price' },
      done: output,
    }),
    ...inARow({
      price: {
        exec: ({ rate }) => ((dictionary.total = (dictionary.n ?? dictionary.item) * rate), { rate: 0 }),
        props: { rate: '${variables.rate}' },
      },
      end: { ...output, result: '${variables.item}' },
    }),
  };
  const record = await runWorkflow({ nodes }, { inputs: { order: { id: 7, rows: [{ n: 1 }, 5] } } });
  expect(record.dictionary).toEqual({
    order: {
      id: 7,
      rows: [
        { n: 1, total: 2 },
        { item: 5, total: 10 },
      ],
    },
  });
  expect(record.variables).toMatchObject({ rate: 2, item: 'shadowed', branches: [completed({ n: 1 }), completed(5)] });
  expect(pathOf(record)).toEqual(['first', 'all', 'done']);
  expect(
    record.events
      .filter(({ type, node }) => type === 'step.completed' && node === 'price')
      .map(({ branch }) => branch)
      .sort(),
  ).toEqual([0, 1]);
  expect(await record.store.flows.query()).toHaveLength(1);
});

test('parallel runs its branches at once, each with an empty dictionary, and lists them in order', async () => {
  const second = Promise.withResolvers();
  const server = await site({ '/a': () => second.promise.then(() => 'A'), '/b': () => (second.resolve(), 'B') });
  const fetching = (path) => ({
    exec: async ({ url }) => ({ output: [await Http.get(url), dictionary] }),
    props: { url: `\${variables.site}/${path}` },
  });
  const { variables, dictionary } = await runWorkflow(
    { nodes: { both: { type: 'parallel', flows: ['a', 'b'] }, a: fetching('a'), b: fetching('b') } },
    { site: server },
  );
  expect([variables.branches, dictionary]).toEqual([
    [completed(['A', {}]), completed(['B', {}])],
    { site: server.url },
  ]);
});

test('no more branches run at once than concurrency says, and none is fine', async () => {
  const seen = { now: 0, most: 0 };
  const isPaired = Promise.withResolvers();
  const visit = async () => {
    seen.most = Math.max(seen.most, ++seen.now);
    if (seen.now === 2) setTimeout(isPaired.resolve, 1000);
    await isPaired.promise;
    return String(seen.now--);
  };
  const nodes = {
    ...inARow({
      some: { type: 'each', items: [1, 2, 3, 4], flow: 'visit', concurrency: 2 },
      none: { type: 'each', items: [], flow: 'visit' },
    }),
    visit: { exec: ({ url }) => Http.get(url), props: { url: '${variables.site}' } },
  };
  const server = await site({ '/': visit });
  expect([
    (await runWorkflow({ nodes }, { site: server })).variables.branches,
    seen.most,
    server.requests.length,
  ]).toEqual([[], 2, 4]);
});

describe('when branches fail', () => {
  const run = (more) =>
    runWorkflow(
      {
        maxSteps: 4,
        nodes: {
          all: { type: 'each', items: '${dictionary.rows}', flow: 'work', next: 'good', ...more },
          work: {
            exec: () => {
              dictionary.seen = true;
              if (dictionary.item === 'throws') throw new Error('No');
            },
            next: 'loops',
          },
          loops: { type: 'condition', if: "${dictionary.item} === 'loops'", next: 'loops', else: 'judge' },
          judge: { type: 'condition', if: "${dictionary.item} === 'refuses'", next: 'refused' },
          refused: { ...output, outcome: 'failure' },
          good: output,
          bad: output,
        },
      },
      { inputs: { rows: ['throws', 'loops', 'refuses', 'works'] } },
    );

  test('every one is awaited, and the run names each with its cause', async () => {
    const { reason, error, variables, dictionary } = await run();
    expect([reason, error.message]).toEqual([
      'branch_failed',
      [
        '3 of 4 branches failed; the variable branches lists them.',
        'throws, at work: No',
        'loops, at loops: The flow has taken 4 steps, its maxSteps. End the loop, or raise maxSteps.',
        'refuses: It ended with the outcome failure.',
      ].join('\n'),
    ]);
    expect(variables.branches).toMatchObject([
      { status: 'failed', error: { message: 'No' } },
      { status: 'cancelled' },
      { status: 'completed', outcome: 'failure' },
      completed(null),
    ]);
    expect(dictionary.rows).toEqual([
      'throws',
      'loops',
      { item: 'refuses', seen: true },
      { item: 'works', seen: true },
    ]);
  });

  test.each([
    [2, 'bad'],
    [3, 'good'],
    [true, 'good'],
  ])('tolerateFailures: %s leads to %s', async (tolerateFailures, end) => {
    const record = await run({ tolerateFailures, error: 'bad' });
    expect([pathOf(record), record.variables.branches.length]).toEqual([['all', end], 4]);
  });
});

test("branches that take turns share the run's timeout", async () => {
  const server = await site();
  const nodes = {
    all: { type: 'each', items: [1, 2, 3, 4, 5], flow: 'slow', concurrency: 1, tolerateFailures: true },
    slow: {
      exec: ({ url }) => Http.get(url).then(() => new Promise((resolve) => setTimeout(resolve, 1000))),
      props: { url: '${variables.site}' },
    },
  };
  expect(await runWorkflow({ timeout: 2.5, nodes }, { site: server })).toMatchObject({
    status: 'cancelled',
    reason: 'timeout',
  });
  expect(server.requests.length).toBeLessThan(4);
});

test('a fan-out that leads to itself stops at the limit', async () => {
  const { reason, error } = await runWorkflow({ nodes: { again: { type: 'parallel', flows: ['again'] } } });
  expect([reason, error.message]).toEqual(['branch_failed', expect.stringContaining('Branches are nested 5 deep')]);
});

test("browser branches start signed in at the parent's page, and lose no download of the same name", async () => {
  const server = await site({
    '/in': (_request, response) =>
      response.setHeader('set-cookie', 'session=1; HttpOnly').end('<input><a href="/bill">Bill</a>'),
    '/bill': (request, response) => attachment('bill.txt', request.headers.cookie)(request, response),
  });
  const signIn = async ({ page, args }) => {
    await page.goto(`${args.site}/in`);
    await page.evaluate(() => localStorage.setItem('user', 'clinic'));
    await page.fill('input', 'typed');
  };
  const fetchBill = async ({ page, args }) => {
    await page.evaluate((item) => (document.cookie = `item=${item}`), args.item);
    await Promise.all([page.waitForEvent('download'), page.click('a')]);
    return { output: await page.evaluate(() => [location.pathname, localStorage.user]) };
  };
  const nodes = {
    ...inARow({
      signIn: { run: signIn, inputs: taking('site') },
      all: { type: 'each', items: [1, 2, 3], flow: 'fetchBill', concurrency: 3 },
      after: {
        run: async ({ page }) => ({
          output: [await page.inputValue('input'), await page.evaluate(() => document.cookie)],
        }),
      },
    }),
    fetchBill: { run: fetchBill, inputs: taking('item') },
  };
  const { variables, result, files, download } = await runWorkflow({ nodes }, { site: server });
  expect([variables.branches, result]).toEqual([Array(3).fill(completed(['/in', 'clinic'])), ['typed', '']]);
  const bills = await Promise.all(files.map(async ({ path }) => String(await download(path))));
  expect(bills.map((cookies) => cookies.split('; ').sort().join()).sort()).toEqual(
    [1, 2, 3].map((item) => `item=${item},session=1`),
  );
});

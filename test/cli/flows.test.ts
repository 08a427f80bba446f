import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { repository, user, workflowFolder } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';
import { descendantsOf, isAlive, signal } from '../support/processes.ts';
import { site } from '../support/site.ts';
import { typeErrorsIn } from '../support/type-check.ts';
import { inARow, output, pathOf, taking, to } from '../support/workflows.ts';

/** Starts a run whose requests the site answers only when `answers` says so. */
async function begin(workflow, answers) {
  const server = await site({
    '/': async ({ url }) => ((await answers(url.search.slice(1))) ? 'Answered' : undefined),
  });
  const me = user();
  const running = me.start([
    'run',
    workflowFolder(workflow),
    '--input',
    `site=${server.url}/?`,
    '--allow-host',
    server.host,
    '--json',
  ]);
  const asked = () => server.requests.filter(({ path }) => path === '/').map(({ url }) => url.search.slice(1));
  await expect.poll(running.runId).toBeTruthy();
  return { ...me, running, asked, id: running.runId() };
}
const asking = (what, more) => ({
  exec: ({ url }) => Http.get(url, { timeout: 100_000 }),
  props: { url: `\${variables.site}${what}` },
  ...more,
});
const fanningOut = (more) => ({
  nodes: {
    all: { type: 'each', items: [0, 1, 2, 3], flow: 'ask', concurrency: 2, tolerateFailures: true },
    ask: asking('${variables.item}', more),
  },
});

test('chat lines show in run and in events --follow while the script is still running', async () => {
  const released = Promise.withResolvers();
  const exec = async () => (
    Chat.writeOut('Looking'),
    Log.info('Aside'),
    await Http.get(dictionary.site, { timeout: 100_000 })
  );
  const { running, start, id } = await begin({ nodes: { main: { exec } } }, () => released.promise);
  const following = start(['events', id, '--follow', '--type', 'chat.']);
  await expect.poll(() => running.output.stderr).toContain('» Looking');
  await expect.poll(() => following.output.stdout).toContain('"text":"Looking"');
  released.resolve(true);
  expect([(await running.done).json.response, (await following.done).stdout.includes('Aside')]).toEqual([
    'Answered',
    false,
  ]);
});

test('a workflow with no browser node neither unpacks Chromium nor loads Playwright', async () => {
  const cache = tempFolder();
  const spy = `${tempFolder({ 'spy.cjs': "process.on('exit', () => console.error('Loaded', Object.keys(require.cache).some((file) => file.includes('playwright'))));" })}/spy.cjs`;
  const { cli } = user({ XDG_CACHE_HOME: cache, NODE_OPTIONS: `--require ${spy}` });
  const nodes = {
    ...inARow({ all: { type: 'parallel', flows: ['branch'] }, rest: { type: 'wait', for: 0 }, last: () => 'Done' }),
    branch: { exec: () => 1 },
  };
  expect(await cli('run', workflowFolder({ nodes }))).toMatchObject({
    code: 0,
    stdout: '"Done"\n',
    stderr: expect.stringContaining('Loaded false'),
  });
  expect([
    fs.readdirSync(cache),
    fs.readFileSync(`${repository}/dist/sandbox/flow-guest.js`, 'utf8').includes('ChannelOwner'),
  ]).toEqual([[], false]);
  const browsing = workflowFolder({ nodes: { main: { run: () => 1, transitions: [{ to: 'main', selector: 'a' }] } } });
  expect((await cli('validate', browsing)).stderr).toContain('Loaded true');
});

describe('a fan-out', () => {
  test.each([
    ['SIGKILL', false, 'failed', 4],
    ['SIGINT', true, 'completed', 6],
  ])(
    'is resumed after %s, and repeats a branch only if idempotent is %s',
    async (name, idempotent, status, requests) => {
      let isResumed = false;
      const { running, asked, cli, id } = await begin(fanningOut({ idempotent }), (item) => isResumed || item === '0');
      await expect.poll(() => asked().length).toBe(3);
      const children = descendantsOf(running.child.pid);
      running.child.kill(name);
      await running.done;
      await expect.poll(() => children.filter(isAlive)).toEqual([]);
      isResumed = true;
      const { variables } = (await cli('resume', id, '--json')).json;
      expect([variables.branches.map((branch) => branch.status), asked().length]).toEqual([
        ['completed', status, status, 'completed'],
        requests,
      ]);
    },
  );

  test('is cancelled with all of its branches, and starts no more', async () => {
    const { nodes } = fanningOut();
    const { running, asked, cli, id } = await begin(
      { nodes: { outer: { type: 'parallel', flows: ['all'] }, ...nodes } },
      () => false,
    );
    await expect.poll(() => asked().length).toBe(2);
    await cli('cancel', id);
    expect([(await running.done).json.reason, asked().length]).toEqual(['user_requested', 2]);
  });
});

test('a wait can be paused, resumed and cancelled', async () => {
  const { running, start, cli, id } = await begin({ nodes: { rest: { type: 'wait', for: '30d' } } }, () => true);
  await expect.poll(() => running.output.stderr).toContain('▸ rest');
  running.child.kill('SIGINT');
  expect((await running.done).code).toBe(130);
  const resumed = start(['resume', id, '--json']);
  await expect.poll(resumed.runId).toBeTruthy();
  await cli('cancel', id);
  expect((await resumed.done).json).toMatchObject({ status: 'cancelled', steps: [] });
});

test.each([
  ['a session write', () => Session.setSessionValue('sent', true), 'interrupted'],
  ['a consume', () => Agent.consumeChannelPrompts('jobs'), 'interrupted'],
  ['a read alone', () => Session.getSessionValue('sent'), null],
])('after a kill, a script that had made %s ends with the reason %s', async (_what, act, reason) => {
  const exec = `import Session from 'system/session'; import Agent from 'system/agent';
    export async function exec() { (${act})(); console.log('Acted'); await new Promise((resolve) => setTimeout(resolve, 5000)); }`;
  const { running, cli, id } = await begin({ nodes: { main: { exec } } }, () => true);
  await expect.poll(() => running.output.stderr).toContain('Acted');
  running.child.kill('SIGKILL');
  await running.done;
  expect((await cli('resume', id, '--json')).json.reason).toBe(reason);
});

describe('when the browser dies', () => {
  const visiting = (next?) => ({
    run: async ({ page, args }) => void (await page.goto(args.site + (dictionary.row ?? 'in'))),
    inputs: taking('site'),
    idempotent: true,
    transitions: next && to(next),
  });
  const killedAt = async (stop, workflow) => {
    let kills = 0;
    const run = await begin(workflow, (asked) => asked !== stop || kills > 0);
    await expect.poll(run.asked).toContain(stop);
    kills++;
    for (const { pid } of descendantsOf(run.running.child.pid).filter(({ command }) =>
      command.includes('--remote-debugging-pipe'),
    ))
      signal(pid, 'SIGKILL');
    return { record: (await run.running.done).json, asked: run.asked() };
  };

  test('a loop gives the same item again', async () => {
    const nodes = {
      signIn: { run: async () => undefined, transitions: to('rows') },
      rows: { type: 'loop', items: ['a', 'b', 'c'], as: 'row', body: 'visit', next: 'done' },
      visit: visiting('rows'),
      done: output,
    };
    const { record, asked } = await killedAt('b', { onBrowserLost: 'signIn', nodes });
    expect([record.status, asked]).toEqual(['completed', ['a', 'b', 'b', 'c']]);
  });

  test("a branch starts again from its parent's page, and never from a node that leads to the fan-out", async () => {
    const nodes = {
      signIn: visiting('all'),
      all: { type: 'each', items: [{ row: 'a' }, { row: 'b' }], flow: 'visit' },
      visit: visiting(),
    };
    const { record, asked } = await killedAt('b', { onBrowserLost: 'signIn', nodes });
    expect([record.status, pathOf(record), asked.filter((stop) => stop !== 'in')]).toEqual([
      'completed',
      ['signIn', 'all'],
      ['a', 'b', 'b'],
    ]);
  });
});

test('the examples and the system modules type-check, and a mistake does not', () => {
  expect(
    ['open-balance', 'fetch-invoices', 'sign-in-with-code', 'nightly-claims'].map((name) =>
      typeErrorsIn(`${repository}/workflows/${name}`),
    ),
  ).toEqual(['', '', '', '']);
  const config = fs
    .readFileSync(`${repository}/workflows/open-balance/jsconfig.json`, 'utf8')
    .replace('../..', repository);
  const script = `import Session from 'system/session'; import { generateUUID } from 'system/tools'; import Files from 'system/files';
    Files.writeFileSync('workspace/id', generateUUID());
    Session.setSessionValue('rows', []);`;
  expect(
    typeErrorsIn(tempFolder({ 'jsconfig.json': config, 'src/scripts/a.js': script }))
      .trim()
      .split('\n'),
  ).toEqual([expect.stringMatching(/a\.js\(3,.*SessionValue/)]);
});

test('an each takes more than one pass of branches, in order', async () => {
  const items = Array.from({ length: 501 }, (_, index) => index);
  const nodes = { all: { type: 'each', items, flow: 'echo' }, echo: { ...output, result: '${variables.item}' } };
  const { variables } = (await user().cli('run', workflowFolder({ nodes }), '--json')).json;
  expect(variables.branches.map(({ result }) => result)).toEqual(items);
});

test('a call that leads to itself stops at the limit', async () => {
  const { reason, error } = (
    await user().cli('run', workflowFolder({ nodes: { main: { type: 'call', flow: 'main' } } }), '--json')
  ).json;
  expect([reason, error.message]).toEqual(['invalid_input', expect.stringContaining('Calls are nested 100 deep')]);
});

import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { user, workflowFolder } from '../support/cli.ts';
import { browserOf, descendantsOf, isAlive, sandboxOf } from '../support/processes.ts';
import { writeFiles } from '../support/folders.ts';
import { site } from '../support/site.ts';
import { output, pathOf, to } from '../support/workflows.ts';

const login = async (page) => void (await page.goto(`${dictionary.site}/login`));
const submit = async (page) => {
  require('fs').writeFileSync('workspace/note', 'written before the call');
  await page.request.post(`${dictionary.site}/submit`);
  return { url: page.url() };
};
const look = async (page) => ({
  url: page.url(),
  cookies: (await page.context().cookies()).map(({ name }) => name),
  note: require('fs').readFileSync('workspace/note', 'utf8'),
});

/** Starts `login → submit → end`, and returns while the site holds the first `held` submits unanswered. */
async function stuck({ node = {}, held = 1, ...workflow } = {}) {
  const portal = await site({
    '/login': (_request, response) => response.setHeader('set-cookie', 'session=1').end('<input>'),
    '/submit': () => (portal.hits('/submit').length > held ? 'Filed' : undefined),
  });
  const nodes = {
    login: { run: login, transitions: to('submit') },
    submit: { run: submit, transitions: to('end'), ...node },
    look: { run: look },
    end: output,
  };
  const folder = workflowFolder({ nodes, ...workflow });
  const me = user({ STEPWRIGHT_CREDENTIAL_KEY: 'a secret in the environment' });
  const running = me.start(['run', folder, '--input', `site=${portal.url}`, '--allow-host', portal.host, '--json']);
  const submits = () => portal.hits('/submit').length;
  const isStuck = () =>
    node.run ? running.output.stderr.includes('stuck') : submits() > 0 && running.output.stderr.includes('▸ submit');
  await expect.poll(isStuck).toBe(true);
  const stop = async (signal) => {
    const children = descendantsOf(running.child.pid);
    running.child.kill(signal);
    const result = await running.done;
    await expect.poll(() => children.filter(isAlive)).toEqual([]);
    return result;
  };
  const resume = async (...flags) => (await me.cli('resume', running.runId(), '--json', ...flags)).json;
  return { ...me, portal, folder, running, submits, stop, resume, id: running.runId(), pid: running.child.pid };
}

const stuckBeforeActing = async (page) => {
  console.log('stuck');
  await new Promise((resolve) => setTimeout(resolve, 4000));
  return { url: page.url() };
};

describe('after SIGKILL', () => {
  test('a step that had acted is not run again, and a person decides how to go on', async () => {
    const run = await stuck();
    await run.stop('SIGKILL');
    expect((await run.cli('show', run.id)).stderr).toContain('No process is running');
    expect(await run.resume()).toMatchObject({ status: 'failed', reason: 'interrupted', error: { node: 'submit' } });
    expect(await run.cli('resume', run.id)).toMatchObject({ code: 2, stderr: expect.stringContaining('--from NODE') });
    expect(await run.cli('resume', run.id, '--from', 'lok')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Did you mean "look"'),
    });
    expect(await run.resume('--from', 'look')).toMatchObject({
      ok: true,
      error: null,
      reason: null,
      variables: { cookies: ['session'] },
    });
    expect([run.submits(), fs.readdirSync(run.tmp)]).toEqual([1, []]);
  });

  test('its error edge gets a blank page, the newest cookies and its files, before onBrowserLost is asked', async () => {
    const run = await stuck({ node: { error: 'look' }, onBrowserLost: 'login' });
    await run.stop('SIGKILL');
    const record = await run.resume();
    expect(pathOf(record)).toEqual(['login', 'submit', 'look']);
    expect(record.variables).toMatchObject({
      url: 'about:blank',
      cookies: ['session'],
      note: 'written before the call',
      error: { name: 'Interrupted' },
    });
  });

  test('an idempotent step needs its page, so the flow goes to onBrowserLost', async () => {
    const run = await stuck({ node: { idempotent: true }, onBrowserLost: 'login' });
    await run.stop('SIGKILL');
    expect(pathOf(await run.resume())).toEqual(['login', 'login', 'submit', 'end']);
    expect(run.portal.hits('/login')[1].headers.cookie).toBe('session=1');
  });

  test('or fails without one', async () => {
    const run = await stuck({ node: { idempotent: true } });
    await run.stop('SIGKILL');
    expect(await run.resume()).toMatchObject({ status: 'failed', reason: 'browser_lost' });
    expect(run.submits()).toBe(1);
  });

  test("the flow's first step is run again if it had not acted, and an endless script dies with its host", async () => {
    const run = await stuck({
      start: 'submit',
      node: {
        run: 'module.exports = () => { console.log("stuck"); const end = Date.now() + 4000; while (Date.now() < end); };',
      },
    });
    await run.stop('SIGKILL');
    expect(pathOf(await run.resume())).toEqual(['submit', 'end']);
  });

  test('a run keeps its own version, unless it is resumed with --latest', async () => {
    const run = await stuck({ maxSteps: 2 });
    await run.stop('SIGKILL');
    writeFiles(run.folder, { 'shared/submit/script.js': 'module.exports = () => { throw new Error("New"); };' });
    const { version } = await run.resume();
    const latest = await run.resume('--from', 'submit', '--latest');
    expect([latest.error.message, latest.version === version]).toEqual(['New', false]);
  });

  test('cancel closes the run at once', async () => {
    const run = await stuck();
    await run.stop('SIGKILL');
    expect((await run.cli('cancel', run.id, '--json')).json).toMatchObject({
      status: 'cancelled',
      reason: 'user_requested',
    });
  });
});

describe('Ctrl-C', () => {
  test('leaves no process or folder, and a run that resumes on its page', async () => {
    const run = await stuck({ node: { run: stuckBeforeActing } });
    expect(await run.stop('SIGINT')).toMatchObject({
      code: 130,
      json: { status: 'running' },
      stderr: expect.stringContaining(`resume ${run.id}`),
    });
    expect(fs.readdirSync(run.tmp)).toEqual([]);
    expect(await run.resume()).toMatchObject({ ok: true, variables: { url: `${run.portal.url}/login` } });
  });

  test('does not carry on with a half-filled form gone', async () => {
    const types = async (page) =>
      page
        .fill('input', 'half')
        .then(() => console.log('stuck'))
        .then(() => page.waitForTimeout(60_000));
    const run = await stuck({ node: { run: types, idempotent: true } });
    await run.stop('SIGINT');
    expect(await run.resume()).toMatchObject({
      reason: 'browser_lost',
      error: { message: expect.stringContaining('typed input') },
    });
  });

  test('a second one stops at once, and leaves nothing either', async () => {
    const run = await stuck();
    run.running.child.kill('SIGINT');
    // The half second in which a signal counts as the same one begins when the CLI has noticed it.
    await expect.poll(() => run.running.output.stderr).toContain('Press Ctrl-C again');
    await new Promise((resolve) => setTimeout(resolve, 700));
    expect((await run.stop('SIGINT')).code).toBe(130);
    expect(fs.readdirSync(run.tmp)).toEqual([]);
    expect(await run.resume()).toMatchObject({ reason: 'interrupted' });
  });
});

test('cancel stops a live run, which can go on from a node with its saved page', async () => {
  const run = await stuck();
  expect((await run.cli('cancel', run.id, '--json')).json).toMatchObject({
    status: 'cancelled',
    reason: 'user_requested',
  });
  expect((await run.running.done).code).toBe(1);
  expect(await run.resume('--from', 'look')).toMatchObject({ ok: true, variables: { url: `${run.portal.url}/login` } });
  expect((await run.cli('cancel', run.id)).code).toBe(2);
});

describe('when Chromium dies', () => {
  test('a step that had acted is interrupted', async () => {
    const run = await stuck({ onBrowserLost: 'login' });
    process.kill(browserOf(run.pid).pid, 'SIGKILL');
    expect((await run.running.done).json).toMatchObject({ status: 'failed', reason: 'interrupted' });
    expect(run.submits()).toBe(1);
  });

  test('onBrowserLost runs at most three times in a row', async () => {
    const run = await stuck({ node: { idempotent: true }, onBrowserLost: 'login', held: Infinity });
    for (let submits = 1; submits <= 4; submits++) {
      await expect.poll(run.submits).toBe(submits);
      process.kill(browserOf(run.pid).pid, 'SIGKILL');
    }
    const record = (await run.running.done).json;
    expect([record.reason, pathOf(record)]).toEqual(['browser_lost', ['login', 'login', 'login', 'login', 'submit']]);
  });
});

test("neither child has the host's environment, and a killed sandbox interrupts only its step", async () => {
  const run = await stuck({ node: { error: 'look' } });
  const environmentOf = ({ pid }) => fs.readFileSync(`/proc/${pid}/environ`, 'utf8');
  expect(environmentOf(sandboxOf(run.pid))).toMatch(/^(LD_LIBRARY_PATH=[^\0]*\0)?$/);
  expect(environmentOf(browserOf(run.pid))).not.toContain('STEPWRIGHT');
  process.kill(sandboxOf(run.pid).pid, 'SIGKILL');
  expect((await run.running.done).json).toMatchObject({
    ok: true,
    variables: { url: `${run.portal.url}/login`, error: { name: 'Interrupted' } },
  });
});

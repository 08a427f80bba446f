import fs from 'node:fs';
import { expect, test } from 'vitest';
import { user, workflowFolder } from '../support/cli.ts';
import { filesUnder, writeFiles } from '../support/folders.ts';
import { site } from '../support/site.ts';
import { inARow, taking } from '../support/workflows.ts';

const props = { site: '${variables.site}' };

test("a killed run's lock goes to the next run, its once key stays unknown until it is forgotten, and cancel runs its finally", async () => {
  const portal = await site({ '/submit': () => (portal.requests.length > 1 ? 'Filed' : undefined) });
  const { cli, start } = user({ STEPWRIGHT_ALLOW_HOSTS: portal.host });
  const nodes = {
    main: { exec: ({ site }) => Http.post(`${site}/submit`, '', { timeout: 200_000 }), props, once: 'Zoë' },
    tidy: { exec: () => Files.writeFileSync('downloads/tidy.txt', 'Tidy') },
  };
  const folder = workflowFolder({ lock: 'portal', finally: 'tidy', deliver: 'results/${session.requestID}', nodes });
  const run = ['run', folder, '--input', `site=${portal.url}`, '--json'];

  const killed = start(run);
  await expect.poll(() => portal.requests).toHaveLength(1);
  const next = start(run);
  await expect.poll(() => next.output.stderr).toContain(`Waiting for the lock, which the run ${killed.runId()} has`);
  killed.child.kill('SIGKILL');
  expect((await next.done).json.error).toMatchObject({ name: 'OutcomeUnknown', runId: killed.runId() });

  expect((await cli('cancel', killed.runId(), '--json')).json).toMatchObject({
    status: 'cancelled',
    steps: [{ node: 'tidy' }],
  });
  expect(fs.readFileSync(`${folder}/results/${killed.runId()}/tidy.txt`, 'utf8')).toBe('Tidy');
  // A person's resume does not open the key either.
  expect((await cli('resume', killed.runId(), '--from', 'main', '--json')).json.error.name).toBe('OutcomeUnknown');

  expect((await cli('once', 'list', folder)).json).toMatchObject([{ key: 'Zoë', state: 'unknown' }]);
  expect((await cli('once', 'forget', folder, 'nobody')).code).toBe(2);
  await cli('once', 'forget', folder, 'Zoë'.normalize('NFD'));
  expect([(await cli(...run)).json.response, portal.requests.length]).toEqual(['Filed', 2]);
});

test('a run that asks keeps its lock with no process, and answer --key goes on with it', async () => {
  const { cli, start } = user();
  const folder = workflowFolder({
    lock: 'portal',
    nodes: inARow({
      ask: { type: 'ask', question: 'Code?', key: 'sms' },
      end: { type: 'output', result: '${variables.answer}' },
    }),
  });
  expect((await cli('run', folder)).code).toBe(3);
  const queued = start(['run', folder]);
  await expect.poll(() => queued.output.stderr).toContain('Waiting for the lock');
  expect((await cli('answer', '--key', 'sms', '012345', '--json')).json).toMatchObject({ result: '012345' });
  expect((await queued.done).code).toBe(3);
});

test('a profile takes a saved state, keeps what the site adds, encrypted, and forgets it', async () => {
  const portal = await site({
    '/': ({ headers }, response) => (
      response.setHeader('set-cookie', 'added=by-the-site'),
      `<p>${headers.cookie}</p><script>document.title = localStorage.count = Number(localStorage.count ?? 0) + 1</script>`
    ),
  });
  const { cli, start, cwd, home } = user({ STEPWRIGHT_ALLOW_HOSTS: portal.host });
  const main = {
    inputs: taking('site'),
    run: async ({ page, args }) => (
      await page.goto(args.site),
      { output: [await page.innerText('p'), await page.title()] }
    ),
  };
  const folder = workflowFolder({ profile: 'clinic', browser: { persist: true }, nodes: { main } });
  const visit = async () => (await cli('run', folder, '--input', `site=${portal.url}`, '--json')).json.result;
  const state = {
    cookies: [{ name: 'device', value: 'trusted', domain: '127.0.0.1' }],
    origins: [{ origin: portal.url, localStorage: [{ name: 'count', value: '5' }] }],
  };
  writeFiles(cwd, {
    'state.json': `\uFEFF${JSON.stringify(state)}`,
    'wrong.json': '{"cookies": [{"value": "hunter2"}]}',
  });

  await start(['profile', 'set', 'clinic', 'KEY'], { stdin: 'a value' }).done;
  expect(await cli('profile', 'state', 'import', 'clinic', 'wrong.json')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('at cookies.0.name'),
  });
  await cli('profile', 'state', 'import', 'clinic', 'state.json');
  expect([await visit(), await visit()]).toEqual([
    ['device=trusted', '6'],
    ['device=trusted; added=by-the-site', '7'],
  ]);
  for (const file of filesUnder(`${home}/blobs/profiles`))
    expect(fs.readFileSync(file, 'utf8')).not.toContain('trusted');
  await cli('profile', 'state', 'clear', 'clinic');
  expect(await visit()).toEqual(['undefined', '1']);
});

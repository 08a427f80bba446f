import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Client } from 'stepwright/client';
import { expect, onTestFinished, test } from 'vitest';
import { startServing } from '../console/page.ts';
import { user, workflowFolder } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';
import { rowsFile, rowsSite, sendingRows } from '../support/rows.ts';
import { inARow, output } from '../support/workflows.ts';

const me = { kind: 'cli', name: os.userInfo().username };

test('a key is made with a role, limits and an end, and is an admin without them', async () => {
  const { cli } = user();
  const limits = ['--workflow', 'workflows/claims/', '--workflow', 'pru\u0308fung', '--profile', 'clinic'];
  const made = await cli(
    'key',
    'create',
    'Ana',
    '--role',
    'operator',
    ...limits,
    '--expires',
    '2999-06-30T17:00+02:00',
  );
  expect(made.stderr).toContain('There is no profile "clinic" yet.');
  const before = Date.now();
  const { expiresAt } = (await cli('key', 'create', '--role', 'viewer', '--expires', '90d', '--json')).json;
  expect(Math.round((Date.parse(expiresAt) - before) / 86_400_000)).toBe(90);
  const { id } = (await cli('key', 'create', '--json')).json;
  expect((await cli('key', 'list', '--json')).json).toMatchObject([
    { role: 'admin', workflows: null, profiles: null, expiresAt: null },
    { role: 'viewer' },
    {
      name: 'Ana',
      role: 'operator',
      workflows: ['claims', 'prüfung'],
      profiles: ['clinic'],
      expiresAt: '2999-06-30T15:00:00.000Z',
    },
  ]);

  for (const [flags, message] of [
    [['--role', 'owner'], 'viewer, operator, admin'],
    [['--expires', '30'], 'such as 12h or 90d'],
    [['--expires', '2999-02-30'], 'such as 12h or 90d'],
    [['--expires', '99999999999d'], 'such as 12h or 90d'],
    [['--expires', '2020-01-01'], 'has passed'],
    [['--workflow', ''], '--workflow is empty'],
    [['--profile', 'a,b'], "A profile's name"],
  ])
    expect(await cli('key', 'create', ...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });

  await cli('key', 'revoke', id);
  const { json: entries, stdout } = await cli('audit', '--action', 'key', '--json');
  expect(entries.map(({ detail }) => detail)).toEqual([
    `Revoked the key ${id}`,
    `Made the key ${id}: admin`,
    expect.stringContaining('viewer, until'),
    expect.stringContaining('(Ana): operator, for claims and prüfung, with clinic, until 2999'),
  ]);
  expect(stdout).not.toContain(made.stdout.trim());
});

test('a run says who started it, and what the commands do is kept under the name of their user', async () => {
  const { cli, start } = user();
  const ask = { type: 'ask', question: 'Code?', secret: true };
  const asking = workflowFolder({ triggers: [{ every: '15m' }], nodes: inARow({ ask, done: output }) });
  await start(['profile', 'set', 'clinic', 'PIN'], { stdin: 'pin-xyzzy' }).done;
  const { json: run } = await cli('run', asking, '--profile', 'clinic', '--json');
  expect(run).toMatchObject({ status: 'waiting', startedBy: me, profile: 'clinic' });
  await cli('cancel', run.id);
  await cli('resume', run.id);
  await cli('resume', run.id, '--from', 'ask');
  await cli('answer', run.id, 'code-xyzzy');
  await cli('delete', run.id);
  await cli('profile', 'delete', 'clinic');

  const event = { 'detail-type': 'Scheduled Event', time: '2026-01-05T02:00:00Z' };
  const fired = await cli(
    'trigger',
    asking,
    `${tempFolder({ 'event.json': JSON.stringify(event) })}/event.json`,
    '--json',
  );
  expect(fired.json).toMatchObject({ startedBy: { kind: 'trigger', name: 'schedule' }, profile: null });

  const [site, rows] = [await rowsSite(), workflowFolder(sendingRows)];
  const flags = [
    '--upload',
    `${tempFolder({ 'rows.csv': rowsFile(['lost']) })}/rows.csv`,
    '--input',
    `site=${site.url}`,
  ];
  const { id } = (await cli('run', rows, ...flags, '--allow-host', '127.0.0.1', '--json')).json;
  await cli('settle', id, 'free', '--line', '3');
  const { json: retry } = await cli('retry', id, '--json');
  expect(retry.startedBy).toEqual(me);
  await cli('once', 'done', rows, 'lost');
  fs.appendFileSync(`${rows}/workflow.yaml`, 'title: Edited\n');
  await cli('versions', rows, '--restore', retry.version);

  const { json: entries, stdout } = await cli('audit', '--json');
  expect(entries.reverse().map(({ by, action, run, detail }) => [by, action, run, detail])).toEqual([
    [me, 'credentials', null, 'Set PIN'],
    [me, 'cancel', run.id, 'Cancelled the run'],
    [me, 'resume', run.id, 'Resumed the run from ask'],
    [me, 'answer', run.id, 'Answered ask'],
    [me, 'delete', run.id, 'Deleted the run'],
    [me, 'credentials', null, 'Removed the profile'],
    [me, 'settle', id, 'Settled line 3 of rows (lost) as free'],
    [me, 'retry', id, 'Retried the failed and pending items'],
    [me, 'settle', retry.id, 'Settled the once key lost as done'],
    [me, 'edit', null, `Restored the version ${retry.version.slice(0, 8)}`],
  ]);
  expect(stdout).not.toContain('xyzzy');
  expect(await cli('audit', '--run', run.id, '--limit', '1', '--json')).toMatchObject({
    json: [{ action: 'delete', profile: 'clinic' }],
    stderr: expect.stringContaining('There are older entries'),
  });
});

test("a run that waits for a lock does not tell its workflow's key which run has it", async () => {
  const { cli, start, home } = user();
  const [holding, waiting] = [{ type: 'ask', question: 'Done?' }, output].map((only) =>
    workflowFolder({ lock: 'portal', nodes: { only } }),
  );
  const holder = (await cli('run', holding, '--json')).json;
  const queued = start(['run', waiting]);
  await expect.poll(() => queued.output.stderr).toContain(`which the run ${holder.id} has`);

  const { key } = (await cli('key', 'create', '--workflow', waiting, '--json')).json;
  const { url, stop } = await startServing(waiting, { STEPWRIGHT_HOME: home });
  onTestFinished(stop);
  const client = new Client({ url, key });
  const [{ id, workflow }, ...others] = await Array.fromAsync(client.runs());
  expect([workflow, others]).toEqual([path.basename(waiting), []]);
  const { value } = await client.events(id, { type: 'run.queued' }).next();
  expect(value.text).toBe('Waiting for the lock, which another run has.');
});

test('the trace that --trace puts among the files is for admins only', async () => {
  const { cli, home } = user();
  const folder = workflowFolder({ nodes: { only: { run: ({ page }) => page.setContent('<h1>Hello</h1>') } } });
  const { id } = (await cli('run', folder, '--trace', '--json')).json;
  const { key } = (await cli('key', 'create', '--role', 'operator', '--json')).json;
  const { url, client: admin, stop } = await startServing(folder, { STEPWRIGHT_HOME: home });
  onTestFinished(stop);
  await expect(new Client({ url, key }).download(id, 'trace.zip')).rejects.toMatchObject({ status: 403 });
  expect((await admin.download(id, 'trace.zip')).status).toBe(200);
});

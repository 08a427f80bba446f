import fs from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { repository, user, workflowFolder } from '../support/cli.ts';
import { filesUnder, tempFolder } from '../support/folders.ts';
import { site } from '../support/site.ts';
import { typeErrorsIn } from '../support/type-check.ts';
import { output, to } from '../support/workflows.ts';

test('init gives a starter that validates, runs and type-checks, and overwrites nothing', async () => {
  const { cli, cwd } = user();
  expect((await cli('init', 'hello')).code).toBe(0);
  expect(await cli('validate', 'hello', '--model-free')).toMatchObject({ code: 0, stderr: '' });
  expect((await cli('run', 'hello', '--input', 'name=<Zoë>')).json).toEqual({ greeting: 'Hello, <Zoë>!' });
  expect((await cli('graph', 'hello')).stdout).toMatch(/^flowchart TD\n[^]*read_reply/);
  expect(await cli('init', 'hello')).toMatchObject({ code: 2, stderr: expect.stringContaining('exists already') });

  expect(typeErrorsIn(`${cwd}/hello`)).toBe('');
  const script = `${cwd}/hello/shared/fill_form/fill.js`;
  fs.writeFileSync(
    script,
    fs.readFileSync(script, 'utf8').replace('getByLabel', 'getByLabl').replace('args.name', 'args.nam'),
  );
  expect(typeErrorsIn(`${cwd}/hello`)).toMatch(/getByLabl[^]*nam/);
});

test('the example validates, needs the model only to fall back on, and type-checks', async () => {
  const fallsBack = (node) => ({ node, reasons: [expect.stringContaining('falls back')] });
  expect((await user().cli('validate', `${repository}/workflows/file-claims`, '--json')).json).toMatchObject({
    ok: true,
    problems: [],
    modelUses: ['sign_in', 'fill_claim', 'submit_claim', 'save_receipt'].map(fallsBack),
  });
  expect(typeErrorsIn(`${repository}/workflows/file-claims`)).toBe('');
});

test('a missing script is an error for validate, and for run only where it is reached', async () => {
  const { cli } = user();
  const folder = workflowFolder({ nodes: { end: output, broken: { script: 'gone.js' } } });
  expect(await cli('validate', folder)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`${folder}/workflow.yaml:5:5: error: The script`),
  });
  expect((await cli('run', folder)).code).toBe(0);
});

test('validate names the nodes that can call the model, and --model-free refuses them', async () => {
  const { cli } = user();
  const folder = workflowFolder({ nodes: { agent: { instructions: 'Do it' } } });
  expect(await cli('validate', folder)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('agent can call the model'),
  });
  expect((await cli('validate', folder, '--model-free')).code).toBe(2);
});

test.each([
  [['run', 'nowhere'], 'nowhere is not a folder'],
  [['run', '.'], 'has no workflow.yaml'],
  [['run'], "missing required argument 'dir'"],
  [['rnu', '.'], 'Did you mean run'],
  [['show', '../x'], 'There is no run "../x"'],
  [['resume', 'none'], 'There is no run "none"'],
  [['runs', '--limit', 'many'], 'whole number'],
  [['profile', 'set', 'a/b', 'KEY'], "A profile's name must be"],
  [['profile', 'set', 'clinic', 'KEY'], 'The value is empty'],
])('%j exits 2, also as JSON', async (args, message) => {
  expect(await user().cli('--json', ...args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
    json: { error: { message: expect.stringContaining(message) } },
  });
});

test('a run is shown while it runs, and can be listed, read, fetched and deleted', async () => {
  const released = Promise.withResolvers();
  const portal = await site({ '/gate': () => released.promise });
  const first = async () => {
    console.log('Working \x1b[2J');
    require('fs').mkdirSync('downloads/sub');
    require('fs').writeFileSync('downloads/sub/é.txt', 'Kept');
    return { large: 'x'.repeat(200_000) };
  };
  const folder = workflowFolder({
    nodes: {
      first: { run: first, transitions: to('second') },
      second: { run: async (page) => void (await page.goto(`${dictionary.site}/gate`)), transitions: to('end') },
      end: { ...output, outcome: 'failure' },
    },
  });
  const { cli, start, cwd, home } = user({ STEPWRIGHT_ALLOW_HOSTS: `a.example, ${portal.host}` });
  const earlier = (await cli('run', workflowFolder({ nodes: { end: output } }), '--json')).json;
  const running = start(['run', folder, '--input', `site=${portal.url}`, '--out', 'out', '--json']);
  await expect
    .poll(() => running.output.stderr)
    .toMatch(/Working \\u001b\[2J\n✓ first → second \(only, \d+ ms\)\n▸ second\n$/);

  const id = running.runId();
  const following = start(['events', id, '--follow']);
  await expect.poll(() => following.output.stdout).toContain('"log.info"');
  expect((await cli('show', id)).json).toMatchObject({ status: 'running', ok: null, steps: [{ node: 'first' }] });
  for (const command of ['resume', 'delete'])
    expect(await cli(command, id)).toMatchObject({ code: 2, stderr: expect.stringContaining('live process') });
  released.resolve('Open');

  const { code, json: record } = await running.done;
  expect([code, record.status, record.ok]).toEqual([1, 'completed', false]);
  expect((await cli('show', id, '--json', '--out', 'again')).json).toEqual(record);
  expect(['out', 'again'].map((out) => fs.readFileSync(`${cwd}/${out}/sub/é.txt`, 'utf8'))).toEqual(['Kept', 'Kept']);
  expect((await following.done).stdout).toBe((await cli('events', id)).stdout);
  expect((await cli('events', id, '--type', 'run.', '--after', '1')).json).toMatchObject({
    type: 'run.ended',
    outcome: 'failure',
  });
  expect((await cli('runs')).json.map((run) => run.id)).toEqual([id, earlier.id]);
  expect((await cli('runs', '--workflow', earlier.workflow)).json).toHaveLength(1);

  for (const doomed of [id, earlier.id]) expect((await cli('delete', doomed)).code).toBe(0);
  using database = new DatabaseSync(`${home}/records.db`);
  const left = database.prepare('SELECT partition FROM records').all();
  // These outlive a run, and hold none of its data.
  const ofRuns = left.filter(({ partition }) => !/^(audit|upgrades|versions#.*|version-endings#.*)$/.test(partition));
  expect([ofRuns, filesUnder(`${home}/blobs/runs`)]).toEqual([[], []]);
});

test('many processes share one new data folder', async () => {
  const { cli, start } = user({ STEPWRIGHT_HOME: `${tempFolder()}/new` });
  const folder = workflowFolder({ nodes: { end: output } });
  const results = await Promise.all(Array.from({ length: 8 }, () => start(['run', folder]).done));
  expect(results.map(({ code }) => code)).toEqual(Array(8).fill(0));
  expect((await cli('runs')).json).toHaveLength(8);
});

test('profiles are set, listed without values, and deleted', async () => {
  const { cli, start } = user();
  const set = (stdin, ...args) => start(['profile', 'set', 'clinic', ...args], { stdin }).done;
  await set('secret\n', 'password', '--origin', 'https://portal.example/login');
  await set('JBSW Y3DP', 'CODE', '--totp');
  expect(await set('not base32!', 'BAD', '--totp')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not a TOTP seed'),
  });
  expect(await set('x', 'BAD', '--origin', 'portal.example')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not an origin'),
  });
  expect((await cli('profile', 'list', '--json')).json).toEqual([
    { profile: 'clinic', key: 'CODE', totp: true, plain: false, origins: [] },
    { profile: 'clinic', key: 'PASSWORD', totp: false, plain: false, origins: ['https://portal.example'] },
  ]);
  await cli('profile', 'delete', 'clinic', 'code');
  expect((await cli('profile', 'list', '--json')).json).toHaveLength(1);
  await cli('profile', 'delete', 'clinic');
  expect((await cli('profile', 'list', '--json')).json).toEqual([]);
});

test('doctor passes here, leaves no run, and names what is broken elsewhere', async () => {
  const { cli, start, home } = user();
  await start(['profile', 'set', 'clinic', 'KEY'], { stdin: 'value' }).done;
  expect(await cli('doctor', '--json')).toMatchObject({ code: 0, json: { ok: true } });
  expect((await cli('runs')).json).toEqual([]);

  fs.rmSync(`${home}/key`);
  const broken = await start(['doctor', '--json'], { env: { STEPWRIGHT_CHROMIUM: `${home}/none` } }).done;
  expect([broken.code, broken.json.checks.filter(({ ok }) => !ok).map(({ name }) => name)]).toEqual([
    1,
    ['profiles', 'browser', 'engine'],
  ]);
});

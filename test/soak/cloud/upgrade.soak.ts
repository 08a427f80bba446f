// Deploys this tree over a stack of the released commit, while that stack has runs in flight.
import { execFile, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Stack } from '../../../shared/runtime/aws/stack.ts';
import { openExecutions } from '../../../shared/storage/open-executions.ts';
import { RunStore } from '../../../shared/storage/run-store.ts';
import { openAccount } from '../../cloud/account.ts';
import { runOf } from '../../cloud/ambush.ts';
import { deploy } from '../../cloud/offline/cdk.ts';
import { node, startScenes, visiting } from '../../cloud/scenes.ts';
import { repository, user } from '../../support/cli.ts';
import { writeFiles } from '../../support/folders.ts';
import { ended } from '../../support/stack.ts';
import { output, taking, workflowFiles } from '../../support/workflows.ts';

const release = '12f4177';
if (spawnSync('git', ['cat-file', '-e', `${release}^{commit}`], { cwd: repository }).status !== 0) {
  throw new Error(
    `This soak builds the released commit ${release}, and git does not have it here. Run it in a full clone, or run "git fetch --unshallow".`,
  );
}

// A step stays at the site for as long as the deploy takes.
const slow = { timeout: '12m' };
const sending = (more) => ({
  open: visiting('open', 'send', { idempotent: true, ...slow }),
  send: visiting('send', 'confirm', { ...slow, ...more }),
  confirm: visiting('confirm', 'done'),
  done: output,
});
const workflows = {
  locked: { lock: 'desk', nodes: sending({ once: '${variables.at}' }) },
  plain: { nodes: sending() },
  asking: {
    nodes: {
      send: node(async ({ page, args }) => {
        await page.goto(`${args.at}send`);
        await page.evaluate(() => void (document.cookie = 'visit=1'));
      }, 'code'),
      code: { type: 'ask', question: 'Which code?', timeout: '1h', next: 'enter' },
      enter: node(
        async ({ page, args }) => {
          const cookie = await page.evaluate(() => document.cookie);
          await page.goto(args.at + args.answer);
          await page.fill('input', '##PIN##');
          return { found: [cookie, (await page.inputValue('input')) !== ''] };
        },
        'done',
        { inputs: taking('at', 'answer') },
      ),
      done: { ...output, result: '${variables.found}' },
    },
  },
};

const exec = promisify(execFile);
const [cloud, scenes] = await Promise.all([openAccount(), startScenes()]);
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sw-release-'));
const released = path.join(folder, 'source');
const settings = { stack: 'Upgraded', workflows: path.join(folder, 'workflows'), allowHosts: scenes.host };
const stopped = new AbortController();
afterAll(async () => {
  stopped.abort();
  await scenes.close();
  fs.rmSync(folder, { recursive: true });
});
beforeAll(async () => {
  for (const [name, workflow] of Object.entries(workflows))
    writeFiles(path.join(settings.workflows, name), workflowFiles(workflow));
  fs.mkdirSync(released);
  await exec('git', ['archive', '--output', `${released}.tar`, release], { cwd: repository });
  await exec('tar', ['-xf', `${released}.tar`], { cwd: released });
  await Promise.all([exec(process.execPath, ['scripts/setup.mjs'], { cwd: released }), cloud.bootstrap()]);
  await deploy(cloud, settings, released);
}, 1_800_000);

/** The released CLI. Resolves to its exit code and what it printed. */
function releasedCli(args, stdin = '') {
  const command = [`${released}/dist/cli.js`, '--stack', settings.stack, '--json', ...args];
  const env = { ...process.env, STEPWRIGHT_HOME: path.join(folder, 'home') };
  const running = exec(process.execPath, command, { cwd: folder, env, signal: stopped.signal });
  running.child.stdin.end(stdin);
  return running
    .catch((error) => error)
    .then(({ code = 0, stdout, stderr }) => ({ code, stderr, json: stdout && JSON.parse(stdout) }));
}
const releasedRuns = async () => (await releasedCli(['runs'])).json;

/** Starts a run with the released CLI, which goes on watching it. The site keeps it waiting at the stops `held`. */
async function startReleased(workflow, ...held) {
  const [scene, before] = [scenes.scene(...held), (await releasedRuns()).length];
  const watched = releasedCli(['run', workflow, '--input', `at=${scene.inputs.at}`, '--profile', 'clerk']);
  await expect.poll(releasedRuns, { interval: 1000 }).toHaveLength(before + 1);
  await Promise.all(held.map(scene.reached));
  return { ...scene, watched, id: (await releasedRuns())[0].id };
}

test(
  `the runs of ${release} end rightly after an upgrade, with nothing sent twice`,
  { timeout: 1_800_000 },
  async () => {
    expect(await releasedCli(['profile', 'set', 'clerk', 'PIN'], '4711-dummy')).toMatchObject({ code: 0 });
    const past = await startReleased('locked');
    const { json: pastRecord } = await past.watched;
    const asking = await startReleased('asking');
    expect(await asking.watched).toMatchObject({ code: 3 });
    const running = await startReleased('locked', 'send');
    const queued = await startReleased('locked');
    const [cutBefore, cutWhileSending] = [await startReleased('plain', 'open'), await startReleased('plain', 'send')];
    const all = [past, asking, running, queued, cutBefore, cutWhileSending];
    const statusesIn = (runs) => all.map((run) => runs.find(({ id }) => id === run.id)?.status);
    const inFlight = ['completed', 'waiting', 'running', 'queued', 'running', 'running'];
    expect(statusesIn(await releasedRuns())).toEqual(inFlight);
    const codeOf = async () => (await cloud.deployed()).functions.map(({ CodeSha256 }) => CodeSha256);
    const releasedCode = await codeOf();

    await deploy(cloud, settings);
    expect((await codeOf()).filter((hash) => releasedCode.includes(hash))).toEqual([]);
    const operator = user({ AWS_ACCESS_KEY_ID: `operator-${settings.stack}` });
    const cli = (...args) => operator.cli(...args, '--stack', settings.stack, '--json');
    await cloud.sweep();
    expect(statusesIn((await cli('runs')).json)).toEqual(inFlight);
    expect((await cli('show', past.id)).json).toMatchObject(pastRecord);

    // One released runner lives on, as on Lambda. The other two die, and runners of this tree take over.
    for (const { id } of [cutBefore, cutWhileSending])
      cloud.lambda.workers.find(({ event }) => runOf(event) === id).kill();
    cutBefore.release('open');
    for (const run of [running, cutWhileSending]) run.release('send');
    expect(await cli('answer', asking.id, 'A42')).toMatchObject({ code: 0, json: { result: ['visit=1', true] } });
    const { stores } = await Stack.open(settings.stack);
    const records = await Promise.all(all.map(({ id }) => ended(new RunStore(stores.storage, id))));
    expect(statusesIn(records)).toEqual([...Array(5).fill('completed'), 'failed']);
    expect(records.at(-1)).toMatchObject({ reason: 'interrupted', error: { node: 'send' } });
    const watchers = await Promise.all([running, queued, cutBefore, cutWhileSending].map(({ watched }) => watched));
    expect(watchers.map(({ code }) => code)).toEqual([0, 0, 0, 1]);

    // A key that the release has taken still stops a second submit.
    const again = await cli('run', 'locked', '--input', `at=${running.inputs.at}`);
    expect(again.json.error).toMatchObject({ name: 'AlreadyDone', runId: running.id });
    expect(all.map(({ visits }) => visits.join(' '))).toEqual([
      'open send confirm',
      'send A42',
      'open send confirm open',
      'open send confirm',
      'open open send confirm',
      'open send',
    ]);
    await cloud.sweep();
    await expect.poll(() => openExecutions(stores.storage).query()).toEqual([]);
  },
);

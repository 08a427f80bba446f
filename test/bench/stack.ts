// A stack in an offline cloud of the benchmark's own.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Stack } from '../../shared/runtime/aws/stack.ts';
import { bootstrap, deploy } from '../cloud/offline/cdk.ts';
import { startCloud } from '../cloud/offline/cloud.ts';
import { offlineEnvironment, withoutAws } from '../cloud/offline/environment.ts';
import { install } from '../cloud/offline/install.ts';
import { writeFiles } from '../support/folders.ts';
import { workflowFiles } from '../support/workflows.ts';

/** `workflows` are definitions by name, and `ready` are folders. They may reach `site`, whose URL is the input `site`. */
export async function deployed(workflows, site, ready = []) {
  install();
  const cloud = await startCloud();
  process.env = { ...withoutAws(process.env), ...offlineEnvironment(cloud.url) };
  const folders = Object.entries(workflows).map(([name, workflow]) => {
    writeFiles(`${cloud.folder}/${name}`, workflowFiles(workflow));
    return `${cloud.folder}/${name}`;
  });
  await bootstrap(cloud);
  await deploy(cloud, { stack: 'Bench', workflows: [...ready, ...folders], allowHosts: site.host });
  const stack = await Stack.open('Bench');

  async function start(name, inputs = {}) {
    return stack.start(await stack.bundleOf(name), { inputs: { site: site.url, ...inputs }, uploads: [], cookies: {} });
  }
  async function completion(store) {
    while ((await store.flow()).execution) await sleep(500);
    assert.equal((await store.run()).status, 'completed');
  }
  const runners = () =>
    cloud.lambda.workers.filter(({ config, isDead }) => config.FunctionName === 'Bench_runner' && !isDead);
  return { cloud, stack, start, completion, runners };
}

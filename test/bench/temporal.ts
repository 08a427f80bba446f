// One activity on Temporal's dev server, with its own TypeScript SDK and default settings, beside one flow-script step.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from '../sites/server.ts';
import { fromCondaForge, fromNpm } from '../support/programs.ts';
import { msForAFlowStep, newHome } from './local.ts';
import { inTurns, report, scratchFolder, timed } from './report.ts';

const activities = 100;

const server = fromCondaForge('temporal', ['temporalio-cli']).install();
const packages = Object.fromEntries(['client', 'worker', 'workflow'].map((name) => [`@temporalio/${name}`, '1.28.0']));
const sdk = fromNpm('temporal-sdk', { dependencies: packages }).install();
const require = createRequire(`${sdk}/`);
const { Client, Connection } = require('@temporalio/client');
const { DefaultLogger, NativeConnection, Runtime, Worker } = require('@temporalio/worker');

const { host: address, close } = await listen(() => undefined);
await close();
// It keeps its history in memory, as it does by default, while Stepwright syncs each step to disk.
const flags = [
  '--headless',
  '--ip',
  '127.0.0.1',
  '--port',
  address.split(':')[1],
  '--dynamic-config-value',
  'frontend.enableServerVersionCheck=false',
];
const child = spawn(`${server}/bin/temporal`, ['server', 'start-dev', ...flags], {
  stdio: 'ignore',
  env: { HOME: scratchFolder() },
});
process.on('exit', () => child.kill('SIGKILL'));

async function connect(triesLeft = 30) {
  try {
    return await Connection.connect({ address });
  } catch (error) {
    if (triesLeft === 0) throw error;
    return sleep(500).then(() => connect(triesLeft - 1));
  }
}

const workflowsPath = `${sdk}/workflows.js`;
fs.writeFileSync(
  workflowsPath,
  `const { add } = require('@temporalio/workflow').proxyActivities({ startToCloseTimeout: '1m' });
  exports.countTo = async (last) => {
    let count = 0;
    while (count < last) count = await add(count);
    return count;
  };`,
);
Runtime.install({ logger: new DefaultLogger('ERROR') });
const client = new Client({ connection: await connect() });
const connection = await NativeConnection.connect({ address });
const worker = await Worker.create({
  connection,
  taskQueue: 'bench',
  workflowsPath,
  activities: { add: async (count) => count + 1 },
});
const countTo = () =>
  client.workflow.execute('countTo', { taskQueue: 'bench', workflowId: randomUUID(), args: [activities] });

using home = await newHome();
const { ratios } = await worker.runUntil(() =>
  inTurns(6, {
    temporal: async () => (await timed(async () => assert.equal(await countTo(), activities))) / activities,
    stepwright: () => msForAFlowStep(home),
  }),
);
report("One activity on Temporal's dev server", 'One flow-script step', ratios('temporal', 'stepwright'), {
  atLeast: 10,
});
await connection.close();
child.kill('SIGKILL');

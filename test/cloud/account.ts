// An offline cloud that one test file has to itself, so that it can deploy to it and break it.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { SFN } from '@aws-sdk/client-sfn';
import { afterAll, expect } from 'vitest';
import { Stack } from '../../shared/runtime/aws/stack.ts';
import { writeFiles } from '../support/folders.ts';
import { workflowFiles } from '../support/workflows.ts';
import { bootstrap, deploy } from './offline/cdk.ts';
import { startCloud } from './offline/cloud.ts';
import { offlineEnvironment } from './offline/environment.ts';

export const deployMs = 300_000;

/** Call it at the top of a file. The file fails if a function, a machine or an operator was denied a call. */
export async function openAccount() {
  const cloud = await startCloud();
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sw-test-'));
  afterAll(() => {
    cloud.stop();
    fs.rmSync(folder, { recursive: true });
    expect(cloud.denied.filter((denial) => !denial.startsWith('nobody '))).toEqual([]);
  });
  Object.assign(process.env, offlineEnvironment(cloud.url));
  const sfn = new SFN();

  return {
    ...cloud,
    sfn,
    bootstrap: () => bootstrap(cloud),

    /** Lets five minutes pass for the schedules, in which a stack must have swept. */
    async sweep() {
      const sweeps = (await cloud.events.skip(300_000)).filter(({ name }) => name.endsWith('_finish'));
      if (sweeps.length === 0 || sweeps.some(({ failed }) => failed))
        throw new Error(`No sweep has run well: ${JSON.stringify(sweeps)}`);
    },

    /** `workflows` are definitions by name, and `folders` are ready ones. */
    async deploy({ workflows = {}, folders = [], ...context }) {
      for (const [name, workflow] of Object.entries(workflows))
        writeFiles(path.join(folder, name), workflowFiles(workflow));
      await deploy(cloud, {
        ...context,
        workflows: [...folders, ...Object.keys(workflows).map((name) => path.join(folder, name))],
      });
      return Stack.open(context.stack);
    },

    async historyOf(executionArn) {
      const { events } = await sfn.getExecutionHistory({ executionArn });
      return {
        events,
        tasks: events
          .filter(({ type }) => type === 'TaskStateEntered')
          .map((event) => event.stateEnteredEventDetails.name),
        errors: events.flatMap(
          (event) => (event.taskFailedEventDetails ?? event.taskTimedOutEventDetails)?.error ?? [],
        ),
      };
    },

    /** The JSON lines that a function has logged. */
    logOf: (name) =>
      fs
        .readFileSync(path.join(cloud.folder, `${name}.log`), 'utf8')
        .split('\n')
        .filter((line) => line.startsWith('{') && line.endsWith('}'))
        .map((line) => JSON.parse(line)),
  };
}

export function executionOf({ deployment: { stack } }, workflow, name) {
  return `arn:aws:states:us-east-1:123456789012:execution:${stack}_${workflow}:${name}`;
}

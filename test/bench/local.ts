// Runs workflows in this process, over a data folder of the benchmark's own.
import assert from 'node:assert/strict';
import { drive } from '../../shared/runtime/local/drive.ts';
import { openHome } from '../../shared/runtime/local/home.ts';
import { createRun } from '../../shared/runs/lifecycle/start.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { bundleOf, workflowFiles } from '../support/workflows.ts';
import { scratchFolder, timed } from './report.ts';

export const newHome = (environment = {}) =>
  openHome({ ...process.env, STEPWRIGHT_HOME: scratchFolder(), ...environment });

/** Gives the store of a run that has completed. */
export async function run(services, workflow, inputs = {}, uploads = []) {
  const bundle = bundleOf(workflowFiles(workflow));
  const store = await createRun(services, bundle, readStoredWorkflow(bundle), { inputs, uploads, cookies: {} });
  await drive(services, store);
  assert.equal((await store.run()).status, 'completed');
  return store;
}

/** The time for each step of a run whose every step is a flow script, with the run's start and end shared among them. */
export async function msForAFlowStep(home, steps = 500) {
  const exec = `export const exec = ({ count }) => {
    if (Number(count) === ${steps - 1}) throw new Error('Enough');
    return { count: Number(count) + 1 };
  };`;
  const nodes = {
    work: { exec, props: { count: '${variables.count}' }, next: 'work', error: 'done' },
    done: { type: 'output' },
  };
  let store;
  const ms = await timed(async () => (store = await run(home, { maxSteps: steps + 1, nodes }, { count: 0 })));
  assert.equal((await store.flow()).seq, steps + 1);
  return ms / steps;
}

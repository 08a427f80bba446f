// `npm run bench`: what step 2,000 of a loop costs, beside step 20 of the same run.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import { drive } from '../../cli/local/drive.ts';
import { openHome } from '../../cli/local/home.ts';
import { readRecord } from '../../shared/runs/record.ts';
import { createRun } from '../../shared/runs/start.ts';
import { readStoredWorkflow } from '../../shared/workflow/read-workflow.ts';
import { bundleOf, workflowFiles } from '../support/workflows.ts';
import { reportRatios } from './report.ts';

const [passes, rounds, target] = [1020, 9, 1.2];
/** One step is too brief to time, so each figure is the mean of the steps this near to it. */
const nearby = 10;

// It writes to every store that grows with a run.
const exec = () => {
  Session.setSessionValue(`seen ${dictionary.n}`, true);
  Agent.setAgentResponse({ agentID: 'clerk', response: `Did ${dictionary.n}` });
  Log.info(Agent.getAgentLastResponse('clerk').response);
  return { done: (dictionary.done = (dictionary.done ?? 0) + 1) };
};
const nodes = {
  loop: { type: 'loop', items: '${variables.list}', as: 'n', body: 'work' },
  work: { exec, next: 'loop' },
};
const bundle = bundleOf(workflowFiles({ maxSteps: 3000, nodes }));
const inputs = { list: Array.from({ length: passes }, (_, index) => index) };

const folder = fs.mkdtempSync(`${os.tmpdir()}/sw-bench-`);
process.on('exit', () => fs.rmSync(folder, { recursive: true }));
using home = await openHome({ ...process.env, STEPWRIGHT_HOME: folder });

const ratios = [];
for (let round = 0; round <= rounds; round++) {
  const store = await createRun(home, bundle, readStoredWorkflow(bundle), { inputs, uploads: [], cookies: {} });
  await drive(home, store);
  assert.equal((await readRecord(store)).variables.done, passes);
  const starts = (await Array.fromAsync(store.events.after(0))).filter(({ type }) => type === 'step.started');
  const msAt = (step) =>
    (Date.parse(starts[step + nearby].time) - Date.parse(starts[step - nearby].time)) / (2 * nearby);
  const [early, late] = [msAt(20), msAt(2000)];
  if (round > 0) ratios.push(late / early);
  console.log(
    `${round ? `Round ${round}` : 'Warm-up'}: step 20 takes ${early.toFixed(1)} ms, and step 2,000 ${late.toFixed(1)} ms`,
  );
}

reportRatios('Step 2,000 of a loop', 'step 20', ratios, target);

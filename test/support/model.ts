import { onTestFinished } from 'vitest';
import { startModel } from '../sites/model/model.ts';
import { runWorkflow } from './engine.ts';

/** A scripted model for the current test. A workflow names it as `model: model.name`, on either runtime. */
export async function model(replies) {
  const started = await startModel(replies);
  onTestFinished(started.close);
  return started;
}

/** Runs a workflow with a scripted model, and adds that model's `turns` to the report. */
export async function runWithModel(replies, workflow, options = {}) {
  const scripted = await model(replies);
  const record = await runWorkflow(
    { model: scripted.name, captureFailures: false, ...workflow },
    { ...options, model: scripted },
  );
  return { ...record, turns: scripted.turns, actions: record.events.filter(({ type }) => type === 'model.action') };
}

/** The settings with which the CLI uses a scripted model. */
export const settingsFor = ({ name, url }) => ({ STEPWRIGHT_MODEL: name, STEPWRIGHT_MODEL_URL: `${url}/v1` });

// Runs workflows in a stack of the offline cloud.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { inject } from 'vitest';
import { Stack } from '../../shared/runtime/aws/stack.ts';
import { credentialsOf, report, requestOf } from './runs.ts';
import { bundleOf, workflowFiles } from './workflows.ts';

let shared;
export const openSharedStack = () => (shared ??= Stack.open(inject('sharedStack').name));

/** The workflow is not deployed, so it runs as an old version does: on another's machine, in the state `Step`. */
export async function runOnSharedStack(workflow, options) {
  const stack = await openSharedStack();
  const credentials = credentialsOf(options);
  const profile = credentials.length > 0 ? randomUUID() : undefined;
  for (const [key, credential] of credentials) await stack.profiles.set(profile, key, credential);
  const request = { ...requestOf(options), profile, driver: { moveBrowser: options.moveBrowser } };
  return ended(await stack.start(bundleOf(workflowFiles(workflow)), request, inject('sharedStack').machine));
}

/** The run's report, once `finish` has let go of it. */
export async function ended(store) {
  for (let waitMs = 100; (await store.flow()).execution; waitMs = Math.min(waitMs * 1.1, 1000)) await sleep(waitMs);
  return report(store);
}

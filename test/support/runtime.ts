// One place for several runs: a data folder, or the project's stack.
import { randomUUID } from 'node:crypto';
import { inject } from 'vitest';
import { drive } from '../../shared/runtime/local/drive.ts';
import { LocalRuntime } from '../../shared/runtime/local/local-runtime.ts';
import { storeAnswer } from '../../shared/runs/questions/answer.ts';
import { NetworkPolicy } from '../../shared/network/policy.ts';
import { answerByKey } from '../../shared/runs/questions/answer-by-key.ts';
import { createRun } from '../../shared/runs/lifecycle/start.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { testHome } from './engine.ts';
import { credentialsOf, report, requestOf } from './runs.ts';
import { bundleOf, workflowFiles } from './workflows.ts';

/**
 * `start` gives a run that is under way, with `store` and `ended`. A name keeps a test's `once` keys to itself.
 * A stack ignores `clock`.
 */
export async function testRuntime({ allow = [], model = undefined, clock = undefined } = {}) {
  const sharedStack = inject('sharedStack');
  const name = `test-${randomUUID()}`;
  const prepared = (workflow, options) => [{ ...bundleOf(workflowFiles(workflow)), name }, requestOf(options)];
  const runtime = sharedStack
    ? await inTheStack(prepared, sharedStack)
    : await onThisMachine(prepared, { allow, model, clock });
  return {
    ...runtime,
    name,
    run: async (workflow, options = {}) => (await runtime.start(workflow, options)).ended,
    answerByKey: async (key, answer) =>
      answerByKey(runtime.stores, await runtime.cipher(), { key, answer }, runtime.answer),
    /** Gives the profile's name. */
    async profile(credentials, profile = randomUUID()) {
      for (const [key, credential] of credentialsOf({ credentials }))
        await runtime.profiles.set(profile, key, credential);
      return profile;
    },
  };
}

async function inTheStack(prepared, { machine }) {
  const { openSharedStack, ended } = await import('./stack.ts');
  const stack = await openSharedStack();
  return {
    stores: stack.stores,
    profiles: stack.profiles,
    cipher: () => stack.cipher(),
    cancel: (store) => stack.cancel(store),
    answer: (store, request) => stack.answer(store, request),
    resume: (store, request) => stack.resume(store, request).then(() => ended(store)),
    async start(workflow, options = {}) {
      const [bundle, request] = prepared(workflow, options);
      const store = await stack.start(bundle, { ...request, driver: { moveBrowser: options.moveBrowser } }, machine);
      return { store, ended: ended(store) };
    },
  };
}

async function onThisMachine(prepared, { allow, model, clock }) {
  const home = await testHome({
    clock,
    policy: new NetworkPolicy(allow, async () => [{ address: '127.0.0.1', family: 4 }]),
  });
  if (model) home.model = { ...home.model, urls: { 'openai-compatible': `${model.url}/v1` } };
  // A move is to a new process.
  const moving = { ...home, browser: { ...home.browser, borrow: undefined } };
  const go = (store, options) => drive(options.moveBrowser ? moving : home, store, options).then(() => report(store));
  return {
    stores: home,
    profiles: home.profiles,
    cipher: async () => home.cipher,
    cancel: (store) => new LocalRuntime(home).cancel(store),
    answer: (store, request) => storeAnswer(home, store, home.cipher, request),
    resume: (store, resume) => go(store, { resume }),
    async start(workflow, options = {}) {
      const [bundle, request] = prepared(workflow, options);
      const store = await createRun(home, bundle, readStoredWorkflow(bundle), request);
      return { store, ended: go(store, { moveBrowser: options.moveBrowser }) };
    },
  };
}

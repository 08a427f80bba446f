// Runs workflows with real Chromium, real isolates and real stores: in this process, or in the project's stack.
import { inject, onTestFinished } from 'vitest';
import { drive } from '../../shared/runtime/local/drive.ts';
import { openHome } from '../../shared/runtime/local/home.ts';
import { NetworkPolicy } from '../../shared/network/policy.ts';
import { createRun } from '../../shared/runs/lifecycle/start.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { borrowChromium } from './chromium.ts';
import { tempFolder } from './folders.ts';
import { credentialsOf, report, requestOf } from './runs.ts';
import { bundleOf, taking, workflowFiles } from './workflows.ts';

const sharedStack = inject('sharedStack');

/** In `npm test` its runs borrow a Chromium. With `ownChromium` each launches one, as it does for a user. */
export async function testHome({ clock = undefined, ownChromium = false, ...overrides } = {}) {
  const home = await openHome({ ...process.env, STEPWRIGHT_HOME: tempFolder() }, clock);
  onTestFinished(() => home[Symbol.dispose]());
  const borrow = inject('staysWarm') && !ownChromium ? borrowChromium : undefined;
  return { ...home, browser: { ...home.browser, borrow }, ...overrides };
}

/** A stored local run that has not begun. `site` is allowed. */
export async function prepare(workflow, options = {}) {
  const { site, allow = [], resolve, browser, clock } = options;
  const services = await testHome({
    clock,
    // A move is to a new process, and `browser` has settings for a launch.
    ownChromium: Boolean(options.ownChromium ?? options.moveBrowser ?? browser),
    policy: new NetworkPolicy([...allow, ...(site ? [site.host] : [])], resolve ?? refuseToResolve),
    credentialsOf: async () => Object.fromEntries(credentialsOf(options)),
  });
  if (options.model)
    services.model = {
      ...services.model,
      urls: { 'openai-compatible': `${options.model.url}/v1` },
      ...options.modelSettings,
    };
  services.browser = { ...services.browser, ...browser };
  services.browserAddresses = options.browserAddresses ?? services.browserAddresses;
  const bundle = bundleOf(workflowFiles(workflow));
  const store = await createRun(services, bundle, readStoredWorkflow(bundle), requestOf(options));
  const go = async (driveOptions = {}) => {
    await drive(services, store, driveOptions);
    return await report(store);
  };
  return { services, store, go };
}

/** No test looks a name up. */
async function refuseToResolve(host) {
  throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${host}`), { code: 'ENOTFOUND' });
}

export async function runWorkflow(workflow, options = {}) {
  if (sharedStack) return (await import('./stack.ts')).runOnSharedStack(workflow, options);
  return (await prepare(workflow, options)).go({ moveBrowser: options.moveBrowser });
}

/** The stores of this test's runtime. A stack's are not empty. */
export async function testStorage() {
  return (sharedStack ? (await (await import('./stack.ts')).openSharedStack()).stores : await testHome()).storage;
}

/** A workflow of one script, which gets every input as `args`. */
export function runScript(run, { node, files, workflow, ...options } = {}) {
  const inputs = taking('site', ...Object.keys(options.inputs ?? {}));
  return runWorkflow(
    { captureFailures: false, ...workflow, files, nodes: { main: { run, inputs, ...node } } },
    options,
  );
}

/** What the script returns. Throws if it fails. */
export async function valueOf(run, options = {}) {
  const wrapped = `const run = ${run};\nmodule.exports = async (context) => ({ value: await run(context) });`;
  const { variables, error } = await runScript(wrapped, options);
  if (error) throw new Error(`${error.name}: ${error.message}\n${error.stack}`);
  return variables.value;
}

/** A workflow of one flow script. */
export function runExec(exec, { node, files, workflow, ...options } = {}) {
  return runWorkflow({ ...workflow, files, nodes: { main: { exec, ...node } } }, options);
}

/** What the flow script returns. Throws if it fails. */
export async function responseOf(exec, options) {
  const { response, error } = await runExec(exec, options);
  if (error) throw new Error(`${error.name}: ${error.message}\n${error.stack}`);
  return response;
}

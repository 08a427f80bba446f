// Runs workflows in this process, with real Chromium, real isolates and real stores.
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { drive } from '../../cli/local/drive.ts';
import { openHome } from '../../cli/local/home.ts';
import { NetworkPolicy } from '../../shared/network/policy.ts';
import { readRecord } from '../../shared/runs/record.ts';
import { createRun } from '../../shared/runs/start.ts';
import { readStoredWorkflow } from '../../shared/workflow/read-workflow.ts';
import { tempFolder } from './folders.ts';
import { bundleOf, taking, workflowFiles } from './workflows.ts';

export async function testHome(overrides = {}) {
  const home = await openHome({ ...process.env, STEPWRIGHT_HOME: tempFolder() });
  onTestFinished(() => home[Symbol.dispose]());
  return { ...home, ...overrides };
}

/** A stored run that has not begun. `site` is allowed, and its URL is the input `site`. */
export async function prepare(workflow, options = {}) {
  const { site, allow = [], inputs = {}, credentials = {}, uploads = {}, resolve, browser, request } = options;
  const stored = Object.entries(credentials).map(([key, value]) => [
    key,
    typeof value === 'string' ? { value } : value,
  ]);
  const services = await testHome({
    policy: new NetworkPolicy([...allow, ...(site ? [site.host] : [])], resolve ?? refuseToResolve),
    credentialsOf: async () => Object.fromEntries(stored),
  });
  services.browser = { ...services.browser, ...browser };
  const bundle = bundleOf(workflowFiles(workflow));
  const uploadFolder = tempFolder(uploads);
  const store = await createRun(services, bundle, readStoredWorkflow(bundle), {
    inputs: { ...(site && { site: site.url }), ...inputs },
    uploads: Object.keys(uploads).map((name) => `${uploadFolder}/${name}`),
    cookies: {},
    ...request,
  });
  const go = async (driveOptions = {}) => {
    await drive(services, store, driveOptions);
    return await report(services, store);
  };
  return { services, store, go };
}

/** No test looks a name up. */
async function refuseToResolve(host) {
  throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${host}`), { code: 'ENOTFOUND' });
}

async function report(services, store) {
  const events = await Array.fromAsync(store.events.after(0));
  const downloads = store.folder('downloads');
  return {
    ...(await readRecord(store)),
    events,
    logs: events.filter(({ type }) => type.startsWith('log.')).map(({ text }) => text),
    download: async (path) =>
      buffer(await downloads.open(await downloads.entry(`/${path.replace(/^downloads\//, '')}`))),
    home: services.folder,
  };
}

export async function runWorkflow(workflow, options = {}) {
  return (await prepare(workflow, options)).go({ moveBrowser: options.moveBrowser });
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

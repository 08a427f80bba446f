import { InputError } from '../../shared/core/errors.ts';
import type { Services } from '../../shared/engine/services.ts';
import { hasEnded, readRecord } from '../../shared/runs/record.ts';
import { createRun, InvalidInputsError } from '../../shared/runs/start.ts';
import { wipeOverdueRuns } from '../../shared/runs/wipe.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { CommandLineInputs, readPairs } from '../inputs.ts';
import { loadWorkflow } from '../load-workflow.ts';
import { drive, type DriveOptions } from '../local/driver.ts';
import { openHome, operatorPolicy, type Home } from '../local/home.ts';
import { useOwnTemporaryFolder } from '../local/scratch.ts';
import { copyDownloads, prepareOutFolder } from '../out-folder.ts';
import { describeEnd, showProgress } from '../progress.ts';
import { print, printJson, tell, type JsonOption } from '../terminal.ts';

export interface DriveFlags extends JsonOption {
  allowHost?: string[];
  headed?: boolean;
  trace?: boolean;
  moveBrowser?: boolean;
  out?: string;
}

export interface RunFlags extends DriveFlags {
  input?: string[];
  inputs?: string[];
  upload?: string[];
  cookie?: string[];
  profile?: string;
  message?: string;
  entry?: string;
  userId?: string;
  userEmail?: string;
}

export interface ResumeFlags extends DriveFlags {
  from?: string;
  latest?: boolean;
}

/** Kept with a run, so that `resume ID` needs no flags. */
type Remembered = { folder: string; allowHosts: string[] };

export async function run(location: string, flags: RunFlags): Promise<number> {
  const { workflow, bundle, folder } = loadWorkflow(location);
  const inputs = new CommandLineInputs(workflow.inputs, flags.inputs ?? [], flags.input ?? []);
  for (const warning of inputs.warnings) tell(warning, 'yellow');
  const remembered: Remembered = { folder, allowHosts: flags.allowHost ?? [] };
  const { profile, message, entry, userId, userEmail, upload: uploads = [] } = flags;
  const request = {
    profile,
    message,
    entry,
    userId,
    userEmail,
    uploads,
    cookies: readPairs('--cookie', flags.cookie ?? []),
  };

  using home = await openHome();
  const services = await servicesFor(home, remembered.allowHosts, flags);
  const store = await createRun(services, bundle, workflow, {
    ...request,
    inputs: inputs.values,
    driver: remembered,
  }).catch((error: unknown) => {
    throw error instanceof InvalidInputsError ? inputs.explain(error.mismatches) : error;
  });
  return await driveAndReport(services, store, flags);
}

export async function resume(id: string, flags: ResumeFlags): Promise<number> {
  using home = await openHome();
  const store = new RunStore(home.storage, id);
  const { driver, workflow } = await store.run();
  const { folder, allowHosts = [] } = (driver ? await store.values.read(driver) : {}) as Partial<Remembered>;
  if (flags.latest && !folder)
    throw new InputError(`This run does not know the folder of ${workflow}. Leave out --latest.`);
  const latest = flags.latest && folder ? loadWorkflow(folder).bundle : undefined;
  const services = await servicesFor(home, [...allowHosts, ...(flags.allowHost ?? [])], flags);
  return await driveAndReport(services, store, flags, { from: flags.from, latest });
}

async function servicesFor(home: Home, allowHosts: string[], { headed, trace, out }: DriveFlags): Promise<Services> {
  const policy = operatorPolicy(allowHosts);
  if (out !== undefined) await prepareOutFolder(out);
  await wipeOverdueRuns(home);
  return { ...home, policy, browser: { ...home.browser, headed, trace }, onEvent: showProgress };
}

async function driveAndReport(
  services: Services,
  store: RunStore,
  flags: DriveFlags,
  resume?: DriveOptions['resume'],
): Promise<number> {
  useOwnTemporaryFolder();
  const interruption = listenForInterruption();
  await drive(services, store, { resume, moveBrowser: flags.moveBrowser, pause: interruption.signal });

  const record = await readRecord(store);
  if (hasEnded(record)) tell(describeEnd(record), record.ok ? 'green' : 'red');
  else tell(`Run paused. Go on with: stepwright resume ${record.id}`, 'yellow');
  if (flags.json) printJson(record);
  else if (record.status === 'completed') print(JSON.stringify(record.result, null, 2));
  if (flags.out !== undefined) await copyDownloads(store, flags.out);
  return hasEnded(record) ? Number(!record.ok) : interruption.exitCode;
}

function listenForInterruption(): { signal: AbortSignal; exitCode: number } {
  const controller = new AbortController();
  const interruption = { signal: controller.signal, exitCode: 1 };
  let firstAt = Infinity;
  for (const [name, exitCode] of Object.entries({ SIGHUP: 129, SIGINT: 130, SIGTERM: 143 })) {
    process.on(name, () => {
      // One Ctrl-C arrives twice under npm, so only a later one means "at once".
      if (Date.now() - firstAt > 500) process.exit(exitCode);
      if (controller.signal.aborted) return;
      firstAt = Date.now();
      interruption.exitCode = exitCode;
      tell('Pausing. Press Ctrl-C again to stop at once.', 'yellow');
      controller.abort();
    });
  }
  return interruption;
}

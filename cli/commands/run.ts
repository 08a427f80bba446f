import { InputError } from '../../shared/core/errors.ts';
import type { Services } from '../../shared/engine/services.ts';
import { createRun } from '../../shared/runs/start.ts';
import { wipeOverdueRuns } from '../../shared/runs/wipe.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { listenForInterruption } from '../interruption.ts';
import { loadWorkflow } from '../load-workflow.ts';
import { drive, type DriveOptions } from '../local/drive.ts';
import { openHome, operatorPolicy, type Home } from '../local/home.ts';
import { useOwnTemporaryFolder } from '../local/scratch.ts';
import { prepareOutFolder } from '../out-folder.ts';
import { showProgress } from '../progress.ts';
import { report } from '../report.ts';
import { startAsFlagged, type DriveFlags, type ResumeFlags, type RunFlags } from '../run-flags.ts';

/** Kept with a run, so that `resume ID` needs no flags. */
type Remembered = { folder: string; allowHosts: string[] };

export function run(location: string, flags: RunFlags): Promise<number> {
  const { workflow, bundle, folder } = loadWorkflow(location);
  const remembered: Remembered = { folder, allowHosts: flags.allowHost ?? [] };
  return startAsFlagged(workflow, flags, async (request) => {
    using home = await openHome();
    const services = await servicesFor(home, remembered.allowHosts, flags);
    const store = await createRun(services, bundle, workflow, { ...request, driver: remembered });
    return await driveAndReport(services, store, flags);
  });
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
  const interruption = listenForInterruption('Pausing.');
  await drive(services, store, { resume, moveBrowser: flags.moveBrowser, pause: interruption.signal });
  const note = `Run paused. Go on with: stepwright resume ${store.id}`;
  return report(store, flags, { note, exitCode: interruption.exitCode });
}

import fs from 'node:fs';
import os from 'node:os';
import { launchChromium } from '../../shared/browser/providers/launch.ts';
import { addressesIn, browserNamesIn } from '../../shared/browser/providers/remote/names.ts';
import type { RunRecord } from '../../shared/contract/run.ts';
import { within } from '../../shared/core/async.ts';
import { asError } from '../../shared/core/errors.ts';
import type { Services } from '../../shared/engine/state/services.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { createRun } from '../../shared/runs/lifecycle/start.ts';
import { drive } from '../../shared/runtime/local/drive.ts';
import { openHome, operatorPolicy } from '../../shared/runtime/local/home.ts';
import { useOwnTemporaryFolder } from '../../shared/runtime/local/scratch.ts';
import { Sandbox } from '../../shared/sandbox/host/sandbox.ts';
import type { Bundle } from '../../shared/workflow/bundle/bundle.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import {
  checkModel,
  describeTrial,
  canWriteAndRead,
  remoteChecks,
  runChecks,
  trialRequest,
  trialWorkflow,
  type Checks,
} from '../checks.ts';
import type { JsonOption } from '../terminal.ts';

const checks: Checks = {
  async node() {
    return process.version;
  },

  async stores() {
    using home = await openHome();
    if (await canWriteAndRead(home.storage)) return `wrote and read a record and a file in ${home.folder}`;
    throw new Error(
      `Test data written to ${home.folder} could not be read back. Set STEPWRIGHT_HOME to a folder on a local disk.`,
    );
  },

  async profiles() {
    using home = await openHome();
    const names = await home.profiles.names();
    for (const name of [undefined, ...names]) await home.credentialsOf(name);
    return `${names.length} stored, and each can be decrypted`;
  },

  async network() {
    operatorPolicy([]);
    const allowed = process.env.STEPWRIGHT_ALLOW_HOSTS;
    return allowed ? `public addresses, and ${allowed}` : 'public addresses only';
  },

  async sandbox() {
    await using sandbox = new Sandbox('page');
    await sandbox.prepare(AbortSignal.timeout(30_000)).catch((cause: unknown) => {
      throw new Error(
        `${asError(cause).message}\nInstall again with Node 24. isolated-vm has no prebuilt binary for Intel Macs.`,
        { cause },
      );
    });
    return 'an isolate starts in its own process';
  },

  async browser() {
    using home = await openTrialHome();
    const browser = await launchChromium(home.browser, home.folder);
    await within(10_000, browser.close());
    return `Chromium ${browser.version()}`;
  },

  async engine() {
    using home = await openTrialHome();
    return describeTrial(await runTrial(home, trialWorkflow));
  },

  async model() {
    using home = await openHome();
    using trial = await openTrialHome();
    return await checkModel(home.model.name, (bundle) => runTrial({ ...trial, model: home.model }, bundle));
  },
};

async function runTrial(services: Services, bundle: Bundle): Promise<RunRecord> {
  const store = await createRun(services, bundle, readStoredWorkflow(bundle), trialRequest);
  await drive(services, store);
  return readRecord(store);
}

async function runRemoteTrial(bundle: Bundle): Promise<RunRecord> {
  using home = await openTrialHome();
  return await runTrial({ ...home, browserAddresses: addressesIn(process.env) }, bundle);
}

/** Opens a temporary home, so that a check leaves no run among the user's own. */
function openTrialHome(): ReturnType<typeof openHome> {
  const { XDG_CACHE_HOME, STEPWRIGHT_CHROMIUM, STEPWRIGHT_FONTS } = process.env;
  return openHome({
    XDG_CACHE_HOME,
    STEPWRIGHT_CHROMIUM,
    STEPWRIGHT_FONTS,
    STEPWRIGHT_HOME: fs.mkdtempSync(`${os.tmpdir()}/home-`),
  });
}

export function doctor(flags: JsonOption): Promise<number> {
  useOwnTemporaryFolder();
  return runChecks({ ...checks, ...remoteChecks(browserNamesIn(process.env), runRemoteTrial) }, flags);
}

// The remote browser "office": one Chromium for a test file, behind a gateway that wants a key.
import { afterAll, afterEach, expect } from 'vitest';
import { NetworkPolicy } from '../../../shared/network/policy.ts';
import { createRun } from '../../../shared/runs/lifecycle/start.ts';
import { drive } from '../../../shared/runtime/local/drive.ts';
import { holdLimitsOf } from '../../../shared/runtime/parking.ts';
import { storeAnswer } from '../../../shared/runs/questions/answer.ts';
import { remoteSessions } from '../../../shared/storage/remote-sessions.ts';
import { readStoredWorkflow } from '../../../shared/workflow/parse/read-workflow.ts';
import { testHome } from '../../support/engine.ts';
import { startGateway, startRemoteChromium } from '../../support/remote-chromium.ts';
import { report, requestOf } from '../../support/runs.ts';
import { bundleOf, workflowFiles } from '../../support/workflows.ts';

export const textsOf = ({ events }, wanted) => events.filter(({ type }) => type === wanted).map(({ text }) => text);

/** Call it at the top of a file. Each test fails if it leaves a context behind. */
export async function openOffice() {
  const chromium = await startRemoteChromium();
  const gateway = await startGateway(chromium);
  afterAll(() => (gateway.close(), chromium.stop()));
  afterEach(async () => {
    Object.assign(gateway, { isDown: false, atOnce: 1 }).cut();
    const left = await chromium.contexts();
    for (const browserContextId of left) await chromium.call('Target.disposeBrowserContext', { browserContextId });
    expect(left).toEqual([]);
  });
  const browserAddresses = async (name) => (name === 'office' ? gateway.address : undefined);

  /** A data folder whose runs may reach `sites`. A run's `go` parks it at a question, as the `run` command does. */
  async function home(sites = [], settings = {}) {
    const hosts = sites.map(({ host }) => host);
    const policy = new NetworkPolicy(hosts, async () => [{ address: '127.0.0.1', family: 4 }]);
    const services = await testHome({ policy, browserAddresses, ...settings });
    async function start(workflow, options = {}) {
      const files = workflowFiles({
        captureFailures: false,
        ...workflow,
        browser: { use: 'office', ...workflow.browser },
      });
      const request = requestOf({ site: sites[0], ...options });
      const store = await createRun(services, bundleOf(files), readStoredWorkflow(bundleOf(files)), request);
      const go = (how = {}, by = services) =>
        drive(by, store, { holdLimits: holdLimitsOf.command, ...how }).then(() => report(store));
      const answer = (given = 'yes') =>
        storeAnswer(services, store, services.cipher, { answer: given }).then(() => go());
      return { store, go, answer };
    }
    return {
      services,
      start,
      run: async (workflow, options = {}) => (await start(workflow, options)).go(),
      sessions: async () => (await remoteSessions(services.storage).query()).map(({ item }) => item),
    };
  }
  return { chromium, gateway, browserAddresses, home };
}

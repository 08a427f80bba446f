import path from 'node:path';
import type { SQSEvent } from 'aws-lambda';
import { storedKey, type ModelSettings } from '../shared/agent/model.ts';
import { unpackChromium } from '../shared/browser/providers/unpack.ts';
import type { RunEvent } from '../shared/contract/events.ts';
import type { Cipher } from '../shared/core/cipher.ts';
import { ignore } from '../shared/core/errors.ts';
import { packageFile } from '../shared/core/package-files.ts';
import type { Services } from '../shared/engine/state/services.ts';
import { stackBrowserAddresses } from '../shared/runtime/aws/browser-addresses.ts';
import { longRetries, shortRetries } from '../shared/runtime/aws/clients.ts';
import { setting } from '../shared/runtime/aws/function-settings.ts';
import { Functions } from '../shared/runtime/aws/functions.ts';
import type { Lifetime } from '../shared/runtime/aws/leaving.ts';
import type { WakeMessage } from '../shared/runtime/aws/machine-state.ts';
import { serveFlow } from '../shared/runtime/aws/runner.ts';
import { StackSecrets } from '../shared/runtime/aws/secrets.ts';
import { StepFunctions } from '../shared/runtime/aws/step-functions.ts';
import { stackStores } from '../shared/runtime/aws/stores.ts';
import { keepHeapSmall } from './heap.ts';
import { logger, publishMetrics, withLogging } from './observability.ts';
import { policy } from './policy.ts';
import { emptyScratchFolder, persistentFolder } from './scratch.ts';

keepHeapSmall();
const cache = path.join(persistentFolder, 'stepwright');
// This is most of a cold start, so it runs beside the rest. If it fails, the launch tries again and reports why.
unpackChromium(cache).catch(ignore);

const stores = stackStores(longRetries, { table: setting('table'), bucket: setting('bucket') }, 'a runner');
const machines = new StepFunctions(longRetries);
const secrets = new StackSecrets(longRetries, setting('stack'));
const functions = new Functions(shortRetries, setting('stack'));
const operator = new StackSecrets(longRetries, setting('stack'), 'operator');
const model: ModelSettings = {
  name: setting('model') || undefined,
  urls: { 'openai-compatible': setting('modelUrl') || undefined },
  place: 'stack',
  keyOf: (provider) => storedKey(operator, provider),
};
let cipher: Cipher | undefined;

export const handler = withLogging(async ({ Records }: SQSEvent, context): Promise<void> => {
  const totalMs = context.getRemainingTimeInMillis();
  for (const { body } of Records) {
    const wake = JSON.parse(body) as WakeMessage;
    logger.appendKeys({ run: wake.run, flow: wake.flow });
    using _scratch = emptyScratchFolder();
    const lifetime = (): Lifetime => ({ totalMs, remainingMs: context.getRemainingTimeInMillis() });
    const why = await serveFlow({ stores, machines, lifetime, services: () => servicesFor(wake) }, wake);
    logger.info('The runner is exiting.', { why });
  }
});

async function servicesFor({ run }: WakeMessage): Promise<Services> {
  return {
    ...stores,
    cipher: (cipher ??= await secrets.cipher({ mayCreate: false })),
    credentialsOf: (name) => secrets.credentialsOf(name),
    consoleUrl: setting('consoleUrl'),
    policy,
    model,
    browserAddresses: stackBrowserAddresses(longRetries),
    browser: { cache, fonts: packageFile('fonts') },
    // If this call fails, the sweep sends the notifications.
    onNotifications: (notify) => functions.callFinish({ notify }).catch(ignore),
    onEvent: (event) => report(run, event),
  };
}

/** Logs no text from scripts or pages, so that it stays in the run's events and out of the account's logs. */
function report(run: string, event: RunEvent): void {
  if (event.type !== 'step.completed' && event.type !== 'step.failed') return;
  const { node, to, via, ms, error, modelCalls = 0, fellBack = false } = event;
  logger.info('A step has ended.', { node, to, via, ms, failed: error !== null, modelCalls });
  publishMetrics(
    { Steps: 1, StepFailures: Number(error !== null), Fallbacks: Number(fellBack), ModelCalls: modelCalls },
    { StepDuration: ms },
    { run, node },
  );
}

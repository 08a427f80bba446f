import type { AnswerBody } from '../../shared/contract/api.ts';
import { hasEnded, isAtRest } from '../../shared/contract/stored-run.ts';
import { InputError } from '../../shared/core/errors.ts';
import type { Services } from '../../shared/engine/state/services.ts';
import { details } from '../../shared/runs/access/audit.ts';
import { prepareOutFolder } from '../../shared/runs/artifacts/copy-downloads.ts';
import { followEvents } from '../../shared/runs/lifecycle/follow.ts';
import { runStoreOf } from '../../shared/runs/lifecycle/list.ts';
import { wipeOverdueRuns } from '../../shared/runs/lifecycle/retention.ts';
import { createRun, type StartRequest } from '../../shared/runs/lifecycle/start.ts';
import { storeAnswer } from '../../shared/runs/questions/answer.ts';
import { drive, type DriveOptions } from '../../shared/runtime/local/drive.ts';
import { openHome, operatorPolicy, type Home } from '../../shared/runtime/local/home.ts';
import { LocalRuntime } from '../../shared/runtime/local/local-runtime.ts';
import { sendLocalNotifications } from '../../shared/runtime/local/notifications.ts';
import { localObjects } from '../../shared/runtime/local/objects.ts';
import { createRetry } from '../../shared/runtime/local/retry.ts';
import { localRunOptionsOf, type LocalRunOptions } from '../../shared/runtime/local/run-options.ts';
import { useOwnTemporaryFolder } from '../../shared/runtime/local/scratch.ts';
import { holdLimitsOf } from '../../shared/runtime/parking.ts';
import { warmUpSandbox } from '../../shared/sandbox/host/pool.ts';
import type { RunStore } from '../../shared/storage/run-store.ts';
import type { Bundle } from '../../shared/workflow/bundle/bundle.ts';
import { CommandAudit, localUser } from '../audit.ts';
import { DebugPrompt } from '../debug-prompt.ts';
import { loadWorkflow } from '../load-workflow.ts';
import { progressFor, report } from '../progress.ts';
import { parseAnswer, hasTerminal, promptFor } from '../prompt.ts';
import { replay } from '../replay.ts';
import { startFromFlags, type AnswerFlags, type ExecFlags, type ResumeFlags, type RunFlags } from '../run-flags.ts';
import { listenForInterruption, warn } from '../terminal.ts';

export function run(location: string, flags: RunFlags): Promise<number> {
  warmUpSandbox('page');
  return runLoaded(loadWorkflow(location), flags);
}

/** If `decideExitCode` is given, its result replaces the run's exit code. */
export function runLoaded(
  { workflow, bundle, folder }: ReturnType<typeof loadWorkflow>,
  flags: RunFlags,
  decideExitCode?: (store: RunStore, exitCode: number) => Promise<number>,
): Promise<number> {
  const localOptions: LocalRunOptions = { folder, allowHosts: flags.allowHost ?? [] };
  return startFromFlags(workflow, flags, async (request) => {
    using home = await openHome();
    const services = await servicesFor(home, localOptions.allowHosts, flags);
    const tests = flags.saveTest === undefined ? undefined : await import('../save-test.ts');
    const recording = await tests?.startRecording(services, { workflow, bundle, folder }, flags.saveTest ?? '');
    const store = await createRun(services, bundle, workflow, { ...request, driver: localOptions });
    const exitCode = await executeAndReport(recording?.services ?? services, store, flags);
    if (recording) await tests?.saveTest(recording, store, request);
    return decideExitCode ? await decideExitCode(store, exitCode) : exitCode;
  });
}

export async function resume(id: string, flags: ResumeFlags): Promise<number> {
  using home = await openHome();
  const store = await runStoreOf(home.storage, id);
  const { folder, allowHosts = [] } = await localRunOptionsOf(store);
  if (flags.latest && !folder)
    throw new InputError("The workflow's folder was not recorded for this run. Leave out --latest.");
  const latest = flags.latest && folder ? loadWorkflow(folder).bundle : undefined;
  const services = await servicesFor(home, [...allowHosts, ...(flags.allowHost ?? [])], flags, store.id);
  const audit: DriveOptions['audit'] = (reopen) =>
    new CommandAudit(home.storage).ofRun(store, 'resume', details.resume(flags), reopen);
  return await executeAndReport(services, store, flags, { resume: { from: flags.from, latest }, audit });
}

export async function retry(id: string, flags: ExecFlags): Promise<number> {
  using home = await openHome();
  const store = await runStoreOf(home.storage, id);
  const [{ allowHosts = [] }, moreHosts] = [await localRunOptionsOf(store), flags.allowHost ?? []];
  const services = await servicesFor(home, [...allowHosts, ...moreHosts], flags, store.id);
  const next = await new CommandAudit(home.storage).ofRun(store, 'retry', details.retry(), () =>
    createRetry(services, store, { startedBy: localUser() }, moreHosts),
  );
  return await executeAndReport(services, next, flags);
}

export async function answer(id: string, text: string, flags: AnswerFlags): Promise<number> {
  using home = await openHome();
  const store = await runStoreOf(home.storage, id);
  const { allowHosts = [] } = await localRunOptionsOf(store);
  const services = await servicesFor(home, [...allowHosts, ...(flags.allowHost ?? [])], flags);
  const seen = await store.events.lastSeq();
  await answerRun(services, store, { answer: parseAnswer(text), questionId: flags.question });
  // A process that is running the run will find the answer. It may be about to exit, so the check is repeated.
  const runtime = new LocalRuntime(home);
  if (!(await runtime.isAbandoned(store))) {
    for await (const event of followEvents(runtime, store, seen, undefined, isAtRest)) services.onEvent?.(event);
  }
  if (await runtime.isAbandoned(store)) return await executeAndReport(services, store, flags, { resume: {} });
  return await report(store, flags, { note: 'The run continues in another process.', exitCode: 0 });
}

export async function trigger(location: string, file: string, flags: ExecFlags): Promise<number> {
  const { workflow, bundle, folder } = loadWorkflow(location);
  const localOptions: LocalRunOptions = { folder, allowHosts: flags.allowHost ?? [] };
  using home = await openHome();
  const services = await servicesFor(home, localOptions.allowHosts, flags);
  const start = (_bundle: Bundle, request: StartRequest): Promise<RunStore> =>
    createRun(services, bundle, workflow, { ...request, driver: localOptions });
  const store = await replay({ stores: home, objects: localObjects(home), start }, bundle, file);
  if (!store) return 0;
  if (!hasEnded(await store.run())) return await executeAndReport(services, store, flags);
  warn(`This event already started the run ${store.id}. To start another, change the event's id or time.`);
  return await report(store, flags, { note: '', exitCode: 1 });
}

function answerRun(services: Services, store: RunStore, request: AnswerBody): Promise<void> {
  return new CommandAudit(services.storage).answer(store, request, () =>
    storeAnswer(services, store, services.cipher, request),
  );
}

async function servicesFor(home: Home, allowHosts: string[], flags: ExecFlags, resumedRun?: string): Promise<Services> {
  const { headed, trace, out } = flags;
  const policy = operatorPolicy(allowHosts);
  if (out !== undefined) await prepareOutFolder(out);
  for (const warning of await wipeOverdueRuns(home, resumedRun)) warn(warning);
  return { ...home, policy, browser: { ...home.browser, headed, trace }, onEvent: progressFor(flags) };
}

async function executeAndReport(
  services: Services,
  store: RunStore,
  flags: ExecFlags,
  resuming: Pick<DriveOptions, 'resume' | 'audit'> = {},
): Promise<number> {
  useOwnTemporaryFolder();
  const interruption = listenForInterruption('Pausing.');
  using prompt = flags.debug ? new DebugPrompt((await localRunOptionsOf(store)).folder ?? '.') : undefined;
  const deliveries: Promise<void>[] = [];
  const onNotifications = (): void => void deliveries.push(sendLocalNotifications(services, warn));
  try {
    {
      await using _prompt = promptFor(store, (request) => answerRun(services, store, request));
      await drive({ ...services, onNotifications, debugger: prompt }, store, {
        ...resuming,
        moveBrowser: flags.moveBrowser,
        pause: interruption.signal,
        // A recording lives in this process, which must therefore wait for an answer.
        holdLimits: hasTerminal || services.harness ? holdLimitsOf.terminal : holdLimitsOf.command,
      });
    }
    const note = `Run paused. Continue with: stepwright resume ${store.id}`;
    return await report(store, flags, { note, exitCode: interruption.exitCode });
  } finally {
    await Promise.all(deliveries);
  }
}

// `run`, `resume`, `retry`, `answer` and `trigger` with --stack. The stack runs the run, and this process only watches.
import fs from 'node:fs';
import type { AnswerBody } from '../../shared/contract/api.ts';
import { hasEnded, isAtRest } from '../../shared/contract/stored-run.ts';
import { InputError } from '../../shared/core/errors.ts';
import { details } from '../../shared/runs/access/audit.ts';
import { prepareOutFolder } from '../../shared/runs/artifacts/copy-downloads.ts';
import { followEvents } from '../../shared/runs/lifecycle/follow.ts';
import { runStoreOf } from '../../shared/runs/lifecycle/list.ts';
import type { RunnerOptions } from '../../shared/runtime/aws/runner.ts';
import { Stack } from '../../shared/runtime/aws/stack.ts';
import type { RunStore } from '../../shared/storage/run-store.ts';
import { versionOf, type Bundle } from '../../shared/workflow/bundle/bundle.ts';
import { readFolder, workflowNameOf } from '../../shared/workflow/bundle/folder.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { CommandAudit, localUser } from '../audit.ts';
import { commandFor } from '../open-runtime.ts';
import { progressFor, report } from '../progress.ts';
import { parseAnswer, hasTerminal, promptFor } from '../prompt.ts';
import { replay } from '../replay.ts';
import { startFromFlags, type AnswerFlags, type ExecFlags, type ResumeFlags, type RunFlags } from '../run-flags.ts';
import { listenForInterruption, warn } from '../terminal.ts';

type InStack<Flags> = Flags & { stack: string };

/** `location` is a deployed workflow's name, or its folder. */
export async function run(location: string, flags: InStack<RunFlags>): Promise<number> {
  if (flags.saveTest !== undefined)
    throw new InputError('--save-test records a run on this machine. Leave out --stack.');
  const stack = await open(flags);
  const bundle = await stack.bundleOf(workflowNameOf(location));
  warnIfChanged(location, bundle);
  const store = await startFromFlags(readStoredWorkflow(bundle), flags, (request) =>
    stack.start(bundle, { ...request, driver: runnerOptions(flags) }),
  );
  return watch(stack, store, 0, flags);
}

export async function resume(id: string, flags: InStack<ResumeFlags>): Promise<number> {
  const stack = await open(flags);
  const store = await runStoreOf(stack.stores.storage, id);
  const [{ workflow }, seen] = await Promise.all([store.run(), store.events.lastSeq()]);
  const latest = flags.latest ? await stack.bundleOf(workflow) : undefined;
  await new CommandAudit(stack.stores.storage).ofRun(store, 'resume', details.resume(flags), () =>
    stack.resume(store, { from: flags.from, latest }, runnerOptions(flags)),
  );
  return watch(stack, store, seen, flags);
}

export async function retry(id: string, flags: InStack<ExecFlags>): Promise<number> {
  const stack = await open(flags);
  const store = await runStoreOf(stack.stores.storage, id);
  const next = await new CommandAudit(stack.stores.storage).ofRun(store, 'retry', details.retry(), () =>
    stack.retry(store, { startedBy: localUser() }, runnerOptions(flags)),
  );
  return watch(stack, next, 0, flags);
}

export async function answer(id: string, text: string, flags: InStack<AnswerFlags>): Promise<number> {
  const stack = await open(flags);
  const store = await runStoreOf(stack.stores.storage, id);
  const seen = await store.events.lastSeq();
  await answerRun(stack, store, { answer: parseAnswer(text), questionId: flags.question });
  return watch(stack, store, seen, flags);
}

export async function trigger(location: string, file: string, flags: InStack<ExecFlags>): Promise<number> {
  const stack = await open(flags);
  const store = await replay(stack, await stack.bundleOf(workflowNameOf(location)), file);
  return store ? watch(stack, store, 0, flags) : 0;
}

async function open({ stack, allowHost, headed, debug, out }: InStack<ExecFlags>): Promise<Stack> {
  if (debug) throw new InputError('--debug is for local runs. Leave out --stack.');
  if (allowHost) throw new InputError("--allow-host is for local runs. Add the host to the construct's allowHosts.");
  if (headed) throw new InputError('--headed is for local runs. To see what a run in a stack did, use --trace.');
  if (out !== undefined) await prepareOutFolder(out);
  return Stack.open(stack);
}

function answerRun(stack: Stack, store: RunStore, request: AnswerBody): Promise<void> {
  return new CommandAudit(stack.stores.storage).answer(store, request, () => stack.answer(store, request));
}

function runnerOptions({ trace, moveBrowser }: ExecFlags): RunnerOptions {
  return { trace, moveBrowser };
}

function warnIfChanged(location: string, deployed: Bundle): void {
  if (!fs.existsSync(location) || versionOf(readFolder(location)) === versionOf(deployed)) return;
  warn(`warning: ${location} differs from the deployed version, which is the one that runs. Use "cdk deploy".`);
}

async function watch(stack: Stack, store: RunStore, seq: number, flags: ExecFlags): Promise<number> {
  const interruption = listenForInterruption('No longer watching the run.');
  const [resume, cancel] = ['resume', 'cancel'].map((verb) => commandFor(verb, store.id, flags));
  const note = `The run is still open in the stack. Continue with "${resume}", or stop it with "${cancel}".`;
  try {
    await using _prompt = promptFor(store, (request) => answerRun(stack, store, request));
    const showProgress = progressFor(flags);
    const isOver = hasTerminal ? hasEnded : isAtRest;
    for await (const event of followEvents(stack, store, seq, interruption.signal, isOver)) showProgress(event);
  } catch (error) {
    // Without this note, a user who lost the connection might start the same work again.
    warn(note);
    throw error;
  }
  return report(store, flags, { note, exitCode: interruption.exitCode });
}

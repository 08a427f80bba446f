// Runs a module of our own in an isolate, outside any run, to contain the untrusted code or data that it handles.
import { StepwrightError } from '../../core/errors.ts';
import type { FlowModule } from '../../workflow/bundle/flow-modules.ts';
import type { Call, FlowJob, Outcome, Reply } from '../messages.ts';
import type { Sandbox } from './sandbox.ts';

export interface Standalone extends Omit<FlowModule, 'file'> {
  packages?: string | undefined;
  /** Gives undefined for a call that the module has no reason to make. */
  answer?(call: Call): Reply | undefined;
}

export async function runStandalone(sandbox: Sandbox, module: Standalone, signal: AbortSignal): Promise<Outcome> {
  const { source, imports, packages } = module;
  const job: FlowJob = {
    script: 'main.js',
    dictionary: {},
    withheld: [],
    flowContext: { flowId: '', rootFlowId: '', sessionId: '', requestId: '' },
    cookies: {},
    props: {},
    packages,
    modules: [{ file: 'main.js', source, imports }],
  };
  const onCall = async (call: Call): Promise<Reply> => {
    const reply = module.answer?.(call);
    if (!reply) throw new StepwrightError('SandboxError', `The sandbox made the call ${call.op}, which it may not.`);
    return reply;
  };
  await sandbox.prepare(signal);
  // Its logs and requests go nowhere.
  return sandbox.start(job, { onCall, onPost: () => undefined }, signal).outcome;
}

// Runs a script of either kind, and serves all that it asks for but the browser.
import type { Trail } from '../../browser/guard/trail.ts';
import { deadline } from '../../core/async.ts';
import { asError, ignore, StepwrightError } from '../../core/errors.ts';
import type { RunningScript, Sandbox, ScriptHost } from '../../sandbox/host/sandbox.ts';
import type { BrowserRequest, Call, Job, JobBase, Outcome, Reply } from '../../sandbox/messages.ts';
import type { SystemCall } from '../../sandbox/system-messages.ts';
import type { Draft } from '../../storage/agents.ts';
import { rootFlow } from '../../storage/flow-items.ts';
import { FileCalls } from '../../system/file-calls.ts';
import { HttpCalls } from '../../system/http-calls.ts';
import { formatDuration } from '../../workflow/model/duration.ts';
import { egressOf } from '../browser/browser-options.ts';
import type { Flow } from '../step/flow.ts';
import { ScriptError } from './script-error.ts';
import { ScriptOutput } from './script-output.ts';
import { SystemCalls } from './system-calls.ts';

export type Returned = Exclude<Outcome, { thrown: unknown }> & { agentWrites: Draft[] };

export interface Script extends RunningScript {
  /** Rejects with what the script threw, or with why it was stopped. By then no call of it is under way. */
  returned: Promise<Returned>;
}

export function timeLimit(timeoutMs: number): { signal: AbortSignal } & Disposable {
  return deadline(timeoutMs, () => {
    const message = `The script passed its time limit of ${formatDuration(timeoutMs)}. Make it end, or raise the node's timeout.`;
    return new StepwrightError('TimeoutError', message);
  });
}

export function jobBase({ request, data, store, state: { branch } }: Flow, script: string): JobBase {
  const { sessionID: sessionId, requestID: requestId } = request.session;
  const shown = (flowId: string): string => (flowId === rootFlow ? store.id : flowId);
  const flowContext = {
    flowId: shown(store.flowId),
    parentFlowId: branch && shown(branch.parent),
    rootFlowId: store.id,
    sessionId,
    requestId,
  };
  return { script, dictionary: data.dictionary, flowContext, cookies: request.cookies };
}

export function startScript(
  flow: Flow,
  sandbox: Sandbox,
  job: Job,
  signal: AbortSignal,
  page?: { trail: Trail; receive(request: BrowserRequest, size: number): void },
): Script {
  const { secrets } = flow;
  const output = new ScriptOutput(flow);
  const files = new FileCalls(flow.files, secrets.tokens);
  const system = new SystemCalls(flow);
  const http = new HttpCalls({
    egress: () => egressOf(flow),
    secrets,
    beforeOutwardCall: () => flow.beforeOutwardCall(),
  });
  let lastCall: Promise<Reply> | undefined;

  const host: ScriptHost = {
    onCall: (call) => (lastCall = isSystemCall(call) ? system.answer(call) : files.answer(call)),
    onPost(post, size) {
      if (post.type === 'browser') page?.receive(post.request, size);
      else if (post.type === 'log') output.log(post.level, post.text);
      else if (post.type === 'chat') output.chat(post.line);
      else {
        page?.trail.noteRequest(post.request.method, post.request.url.slice(0, 500));
        http.answer(post.id, post.request, size).then(
          (reply) => running.send('http', reply),
          (error: unknown) => running.stop(asError(error)),
        );
      }
    },
  };
  const running = sandbox.start(job, host, signal);
  const ended = running.outcome.finally(async () => {
    http[Symbol.dispose]();
    await lastCall?.catch(ignore);
  });
  const returned = ended.then((outcome) => {
    if ('thrown' in outcome) throw new ScriptError(outcome.thrown, flow.bundle);
    return { ...outcome, agentWrites: system.agents.drafts };
  });
  return { ...running, returned };
}

function isSystemCall(call: Call): call is SystemCall {
  return !('path' in call) || call.op === 'dictionary.get';
}

// Runs a script of either kind, and answers all of its calls to the host, except those for the browser.
import type { CallHistory } from '../../browser/guard/call-history.ts';
import type { Clock, Deadline } from '../../core/clock.ts';
import { formatDuration } from '../../core/duration.ts';
import { asError, ignore, StepwrightError } from '../../core/errors.ts';
import type { RunningScript, Sandbox, ScriptHost } from '../../sandbox/host/sandbox.ts';
import type { BrowserRequest, Call, Job, JobBase, Outcome, Reply } from '../../sandbox/messages.ts';
import type { SystemCall } from '../../sandbox/system-messages.ts';
import type { Draft } from '../../storage/agent-entries.ts';
import { FileCalls } from '../../system/file-calls.ts';
import { HttpCalls } from '../../system/http-calls.ts';
import type { ScriptContext } from '../context.ts';
import { ScriptError } from './script-error.ts';
import { ScriptOutput } from './script-output.ts';
import { SystemCalls } from './system-calls.ts';

export type Returned = Exclude<Outcome, { thrown: unknown }> & { agentWrites: Draft[] };

export interface Script extends RunningScript {
  /** Rejects with what the script threw, or with why it was stopped. By then none of its calls is under way. */
  returned: Promise<Returned>;
}

export function scriptTimeLimit(clock: Clock, timeoutMs: number): Deadline {
  return clock.deadline(timeoutMs, () => {
    const message = `The script passed its time limit of ${formatDuration(timeoutMs)}. Make it end, or raise the node's timeout.`;
    return new StepwrightError('TimeoutError', message);
  });
}

export function jobBase({ request, data, flowContext, dateOffsetMs }: ScriptContext, script: string): JobBase {
  const withheld = data.largeKeys;
  const dictionary = { ...data.dictionary, ...Object.fromEntries(withheld.map((key) => [key, null])) };
  return { script, dictionary, withheld, flowContext, dateOffsetMs, cookies: request.cookies };
}

export function startScript(
  context: ScriptContext,
  sandbox: Sandbox,
  job: Job,
  signal: AbortSignal,
  page?: { history: CallHistory; receive(request: BrowserRequest, size: number): void },
): Script {
  const { secrets, egress, beforeOutwardCall } = context;
  const output = new ScriptOutput(context);
  const files = new FileCalls(context.files, secrets.tokens);
  const system = new SystemCalls(context);
  const http = new HttpCalls({ egress, secrets, beforeOutwardCall });
  let lastCall: Promise<Reply> | undefined;

  const host: ScriptHost = {
    onCall: (call) => (lastCall = isSystemCall(call) ? system.answer(call) : files.answer(call)),
    onPost(post, size) {
      if (post.type === 'browser') page?.receive(post.request, size);
      else if (post.type === 'log') output.log(post.level, post.text);
      else if (post.type === 'chat') output.chat(post.line);
      else {
        page?.history.recordRequest(post.request.method, post.request.url.slice(0, 500));
        const onStatus = page && context.observer.onRequest(post.request.method, post.request.url);
        http.answer(post.id, post.request, size).then(
          (reply) => {
            if ('response' in reply) onStatus?.(reply.response.status);
            running.send('http', reply);
          },
          (error: unknown) => running.stop(asError(error)),
        );
      }
    },
  };
  const running = sandbox.start(job, host, signal);
  const ended = running.outcome.finally(async () => {
    http[Symbol.dispose]();
    secrets.dropCodes();
    await lastCall?.catch(ignore);
  });
  const returned = ended.then((outcome) => {
    if ('thrown' in outcome) throw new ScriptError(outcome.thrown, context.bundle);
    return { ...outcome, agentWrites: system.agents.drafts };
  });
  return { ...running, returned };
}

function isSystemCall(call: Call): call is SystemCall {
  return !('path' in call) || call.op === 'dictionary.get';
}

import { Guard } from '../browser/guard/guard.ts';
import type { LiveBrowser } from '../browser/live-browser.ts';
import { abortable, deadline } from '../core/async.ts';
import { asError, StepwrightError, Stop } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import type { ScriptHost } from '../sandbox/host/sandbox.ts';
import type { Job, Outcome } from '../sandbox/messages.ts';
import { ScriptCalls } from '../system/script-calls.ts';
import { formatDuration } from '../workflow/duration.ts';
import type { Flow } from './flow.ts';
import { fileOf, ScriptError } from './script-error.ts';
import { scriptLog } from './script-log.ts';

export type Returned = Exclude<Outcome, { thrown: unknown }>;

export interface PageScript {
  script: string;
  args: JsonObject | undefined;
  timeoutMs: number;
}

/** Runs a script against the live page. When this settles, the script is dead and its files are stored. */
export async function runPageScript(
  flow: Flow,
  browser: LiveBrowser,
  script: PageScript,
  stepSignal: AbortSignal,
): Promise<Returned> {
  using limit = deadline(script.timeoutMs, () => {
    const message = `The script passed its time limit of ${formatDuration(script.timeoutMs)}. Make it end, or raise the node's timeout.`;
    return new StepwrightError('TimeoutError', message);
  });
  const signal = AbortSignal.any([stepSignal, limit.signal]);
  try {
    const returned = await runGuarded(flow, browser, script, signal);
    await abortable(browser.downloads.settled(), signal);
    return returned;
  } finally {
    if (signal.aborted) void browser.downloads.cancel();
    await flow.files.endStep();
  }
}

async function runGuarded(
  flow: Flow,
  browser: LiveBrowser,
  script: PageScript,
  signal: AbortSignal,
): Promise<Returned> {
  const guard = new Guard(browser, await abortable(browser.page(), signal), flow.secrets, {
    beforeOutwardCall: () => flow.beforeOutwardCall(),
    send: (message) => running.sendBrowserMessage(message),
    stop: (reason) => running.stop(reason),
  });
  const log = scriptLog(flow);
  const calls = new ScriptCalls(flow.files, flow.secrets.tokens);
  const host: ScriptHost = {
    onPost: (post, size) => (post.type === 'log' ? log(post.level, post.text) : guard.receive(post.request, size)),
    onCall: (call) => calls.answer(call),
  };
  const running = flow.sandbox.start(jobOf(flow, script, guard.pageGuid), host, signal);

  let hasFailed = true;
  try {
    const outcome = await running.outcome;
    if ('thrown' in outcome) throw new ScriptError(outcome.thrown);
    hasFailed = false;
    return outcome;
  } catch (error) {
    const place = guard.waitingAt;
    if (error instanceof ScriptError || error instanceof Stop || !place) throw error;
    throw Object.assign(asError(error), { file: fileOf(place.file), line: place.line });
  } finally {
    await guard.close({ hasFailed });
  }
}

function jobOf({ request, data, store }: Flow, { script, args }: PageScript, pageGuid: string): Job {
  const { sessionID: sessionId, requestID: requestId } = request.session;
  const flowContext = { flowId: store.id, rootFlowId: store.id, sessionId, requestId };
  return { script, args, pageGuid, dictionary: data.dictionary, flowContext, cookies: request.cookies };
}

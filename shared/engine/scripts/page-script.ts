import type { CallHistory } from '../../browser/guard/call-history.ts';
import { Guard } from '../../browser/guard/guard.ts';
import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import { abortable } from '../../core/async.ts';
import { asError, Stop } from '../../core/errors.ts';
import { own, type JsonObject } from '../../core/json.ts';
import type { Sandbox } from '../../sandbox/host/sandbox.ts';
import type { ScriptContext } from '../context.ts';
import { positionInSource, ScriptError } from './script-error.ts';
import { jobBase, scriptTimeLimit, startScript, type Returned } from './script.ts';

export interface PageScript {
  sandbox: Sandbox;
  script: string;
  args: JsonObject | undefined;
  timeoutMs: number;
  history: CallHistory;
}

/** Runs a script against the live page. When this settles, the script is dead and its files are stored. */
export async function runPageScript(
  context: ScriptContext,
  browser: LiveBrowser,
  script: PageScript,
): Promise<Returned> {
  using limit = scriptTimeLimit(context.clock, script.timeoutMs);
  using memoryLimit = browser.memory.limitStep();
  const signal = AbortSignal.any([context.signal, limit.signal, memoryLimit.signal]);
  browser.downloads.beginStep();
  context.observer.onScript(script.history);
  try {
    const returned = await runGuarded(context, browser, script, signal);
    await abortable(browser.downloads.endStep(), signal);
    return returned;
  } finally {
    if (signal.aborted) void browser.downloads.cancel();
    await context.files.endStep();
  }
}

async function runGuarded(
  context: ScriptContext,
  browser: LiveBrowser,
  { sandbox, script, args, history }: PageScript,
  signal: AbortSignal,
): Promise<Returned> {
  const guard = new Guard(browser, await abortable(browser.page(), signal), context.secrets, {
    beforeOutwardCall: context.beforeOutwardCall,
    send: (message) => running.send('browser', message),
    stop: (reason) => running.stop(reason),
    history,
  });
  const item = (context.state.batch ?? context.state.branch?.sending) ? own(context.data.variables, 'item') : undefined;
  const job = { ...jobBase(context, script), args, item, pageGuid: guard.pageGuid };
  const running = startScript(context, sandbox, job, signal, {
    history,
    receive: (request, size) => guard.receive(request, size),
  });
  // The guard closes as soon as the script ends, without waiting for the script's last call to the host.
  const closed = running.outcome
    .then(
      (outcome) => 'thrown' in outcome,
      () => true,
    )
    .then(async (hasFailed) => {
      const place = guard.waitingAt;
      await guard.close({ hasFailed });
      return place;
    });
  const [result] = await Promise.allSettled([running.returned, closed]);
  const place = await closed;
  if (result.status === 'fulfilled') return result.value;
  const error = asError(result.reason);
  if (error instanceof ScriptError || error instanceof Stop || !place) throw error;
  throw Object.assign(error, positionInSource(context.bundle, place));
}

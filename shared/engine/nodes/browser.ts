import type { LiveBrowser } from '../../browser/live-browser.ts';
import { abortable } from '../../core/async.ts';
import { asError, StepwrightError, Stop } from '../../core/errors.ts';
import type { StepError } from '../../storage/run-items.ts';
import type { BrowserNode } from '../../workflow/graph.ts';
import { checkArgs, resolveArgs } from '../args.ts';
import { captureFailure } from '../failure-capture.ts';
import type { Flow } from '../flow.ts';
import { runPageScript, type PageScript } from '../page-script.ts';
import { readReturnValue } from '../return-value.ts';
import { chooseTransition } from '../routing.ts';
import { BrowserLost } from '../stops.ts';
import { stepErrorOf, takeErrorEdge, type Located, type Visit } from '../visit.ts';
import { modelError, needsModel } from './model.ts';

export async function visitBrowserNode(flow: Flow, node: BrowserNode, signal: AbortSignal): Promise<Visit> {
  const { script } = node;
  if (!script) return needsModel(flow, node, 'it has instructions and no script', 'Give it a script');
  const { args, missing } = resolveArgs(node, flow.data);
  if (missing.length > 0) {
    const why = `no run input or earlier output supplies ${missing.map((name) => `its input "${name}"`).join(' or ')}`;
    return needsModel(flow, node, why, 'Supply a value, or give the input a default');
  }

  // The child starts while the browser does.
  return flow.sandboxes.use('page', (sandbox) =>
    visitWithScript(flow, node, { sandbox, script, args, timeoutMs: node.timeoutMs }, signal),
  );
}

async function visitWithScript(flow: Flow, node: BrowserNode, script: PageScript, signal: AbortSignal): Promise<Visit> {
  signal.throwIfAborted();
  const browser = await flow.browser.open(signal);
  await script.sandbox.prepare(signal);
  browser.failures.clear();
  try {
    checkArgs(node, script.args);
    const outcome = await runPageScript(flow, browser, script, signal);
    const { data, handoff } = readReturnValue(flow, node, outcome);
    const next = await abortable(chooseTransition(node, browser, handoff?.to), signal);
    if (next || node.transitions.length === 0)
      return { next, data, agentWrites: outcome.agentWrites, summary: handoff?.summary };
    const why = `it has ${node.transitions.length} transitions, no selector matched and the script returned no handoff`;
    return {
      ...needsModel(flow, node, why, 'Return asteroid.handoff({ to: … }) from the script'),
      data,
      agentWrites: outcome.agentWrites,
    };
  } catch (thrown) {
    if (thrown instanceof Stop) throw thrown;
    return await visitAfterFailure(flow, node, browser, asError(thrown));
  }
}

async function visitAfterFailure(
  flow: Flow,
  node: BrowserNode,
  browser: LiveBrowser,
  thrown: Error & Located,
): Promise<Visit> {
  if (!(await browser.recover())) throw new BrowserLost('The browser died during the step.');
  const { name, message, file = node.script, line, scriptStack } = thrown;
  const explained = Object.assign(new StepwrightError(name, browser.failures.withRefusal(message)), {
    file,
    line,
    scriptStack,
  });
  const error: StepError = { ...stepErrorOf(flow, node, explained), ...(await captureFailure(flow, browser)) };
  switch (node.onScriptFailure) {
    case 'error':
      return takeErrorEdge(flow.data, node, error);
    case 'cancel':
      return { error, ending: { status: 'cancelled', reason: 'script_failed', error } };
    case 'fallback': {
      const why = `its script failed (${error.message.split('\n')[0]}) and it falls back on its instructions`;
      const { message } = modelError(flow, node, why, 'Mend the script, or set onScriptFailure to cancel or error');
      return {
        error,
        ending: {
          status: 'failed',
          reason: 'model_unavailable',
          error: { ...error, name: 'ModelUnavailable', message },
        },
      };
    }
  }
}

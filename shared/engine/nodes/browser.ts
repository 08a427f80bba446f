import type { LiveBrowser } from '../../browser/live-browser.ts';
import { abortable } from '../../core/async.ts';
import { asError, StepwrightError, Stop } from '../../core/errors.ts';
import type { StepError } from '../../storage/run-items.ts';
import type { BrowserNode } from '../../workflow/graph.ts';
import { checkArgs, resolveArgs } from '../args.ts';
import { captureFailure } from '../failure-capture.ts';
import type { Flow } from '../flow.ts';
import { runPageScript } from '../page-script.ts';
import { readReturnValue } from '../return-value.ts';
import { chooseTransition } from '../routing.ts';
import { BrowserLost } from '../stops.ts';
import { stepErrorOf, takeErrorEdge, type Located, type Visit } from '../visit.ts';

export async function visitBrowserNode(flow: Flow, node: BrowserNode, signal: AbortSignal): Promise<Visit> {
  const { script } = node;
  if (!script) return needsModel(flow, node, 'it has instructions and no script', 'Give it a script');
  const { args, missing } = resolveArgs(node, flow.data);
  if (missing.length > 0) {
    const why = `no run input or earlier output supplies ${missing.map((name) => `its input "${name}"`).join(' or ')}`;
    return needsModel(flow, node, why, 'Supply a value, or give the input a default');
  }

  // The child starts while the browser does.
  const { sandbox } = flow;
  const browser = await flow.browser.open(signal);
  await sandbox.prepare(signal);
  browser.failures.clear();
  try {
    checkArgs(node, args);
    const outcome = await runPageScript(flow, browser, { script, args, timeoutMs: node.timeoutMs }, signal);
    const { data, handoff } = readReturnValue(flow, node, outcome);
    const next = await abortable(chooseTransition(node, browser, handoff?.to), signal);
    if (next || node.transitions.length === 0) return { next, data, summary: handoff?.summary };
    const why = `it has ${node.transitions.length} transitions, no selector matched and the script returned no handoff`;
    return { ...needsModel(flow, node, why, 'Return asteroid.handoff({ to: … }) from the script'), data };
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
      return takeErrorEdge(flow, node, error);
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

function needsModel(flow: Flow, node: BrowserNode, why: string, remedy: string): Visit {
  const error = modelError(flow, node, why, remedy);
  return { error, ending: { status: 'failed', reason: 'model_unavailable', error } };
}

function modelError(flow: Flow, node: BrowserNode, why: string, remedy: string): StepError {
  const lack = (node.model ?? flow.workflow.model) === 'none' ? 'Its model is "none"' : 'No model is available';
  const message = `The node "${node.key}" needs a model, because ${why}. ${lack}. ${remedy}.`;
  return stepErrorOf(flow, node, new StepwrightError('ModelUnavailable', message));
}

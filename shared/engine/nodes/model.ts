import { StepwrightError } from '../../core/errors.ts';
import type { StepError } from '../../storage/run-items.ts';
import type { BrowserNode, LlmNode } from '../../workflow/graph.ts';
import type { Flow } from '../flow.ts';
import { stepErrorOf, type Visit } from '../visit.ts';

export function needsModel(flow: Flow, node: BrowserNode | LlmNode, why: string, remedy: string): Visit {
  const error = modelError(flow, node, why, remedy);
  return { error, ending: { status: 'failed', reason: 'model_unavailable', error } };
}

export function modelError(flow: Flow, node: BrowserNode | LlmNode, why: string, remedy: string): StepError {
  const lack = (node.model ?? flow.workflow.model) === 'none' ? 'Its model is "none"' : 'No model is available';
  const message = `The node "${node.key}" needs a model, because ${why}. ${lack}. ${remedy}.`;
  return stepErrorOf(flow, node, new StepwrightError('ModelUnavailable', message));
}

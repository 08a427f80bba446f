import { StepwrightError } from '../../core/errors.ts';
import type { StepError } from '../../storage/run-items.ts';
import type { ModelNode } from '../fallback/flow-model.ts';
import type { Flow } from '../step/flow.ts';
import { stepErrorOf, type Visit } from '../state/node-result.ts';

/** For a node that needs a model and has none. */
export function needsModel(flow: Flow, node: ModelNode, why: string, remedy: string): Visit & { error: StepError } {
  const isRuledOut = (node.model ?? flow.workflow.model ?? flow.services.model.name) === 'none';
  const setting = flow.services.model.place === 'stack' ? "the construct's model" : 'STEPWRIGHT_MODEL';
  const lack = isRuledOut ? `Its model is "none". ${remedy}` : `No model is set. ${remedy}, or set ${setting}`;
  const error = stepErrorOf(
    flow,
    node,
    new StepwrightError('ModelUnavailable', `The node "${node.key}" needs a model, because ${why}. ${lack}.`),
  );
  return { error, ending: { status: 'failed', reason: 'model_unavailable', error } };
}

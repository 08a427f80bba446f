import { StepwrightError } from '../../core/errors.ts';
import { own } from '../../core/json.ts';
import type { OutputNode } from '../../workflow/model/graph.ts';
import { expand } from '../../workflow/expressions/templates.ts';
import { describeMismatches, mismatches } from '../../workflow/schemas/user-schema.ts';
import type { Flow } from '../step/flow.ts';
import { scopesFor } from '../scopes.ts';
import { stepErrorOf, type Visit } from '../state/node-result.ts';

export async function visitOutputNode(flow: Flow, node: OutputNode): Promise<Visit> {
  const scopes = await scopesFor(flow, node.result ?? null);
  const result = node.result === undefined ? (own(scopes.variables, 'output') ?? null) : expand(node.result, scopes);
  const found = node.schema ? mismatches(node.schema, result) : [];
  if (found.length === 0)
    return { ending: { status: 'completed', outcome: node.outcome, result: flow.secrets.mask(result) } };
  const message = `The result does not fit the node's schema: ${describeMismatches('result', found)}.`;
  const error = stepErrorOf(flow, node, new StepwrightError('InvalidResult', message));
  return { error, ending: { status: 'failed', reason: 'invalid_result', error } };
}

import { StepwrightError } from '../../core/errors.ts';
import { own } from '../../core/json.ts';
import type { OutputNode } from '../../workflow/graph.ts';
import { expand } from '../../workflow/templates.ts';
import { describeMismatches, mismatches } from '../../workflow/user-schema.ts';
import type { Flow } from '../flow.ts';
import { scopesFor } from '../scopes.ts';
import { stepErrorOf, type Visit } from '../visit.ts';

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

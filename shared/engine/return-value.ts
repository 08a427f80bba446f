// Turns what a script returned into variables and a handoff. All of it is hostile.
import { z } from 'zod';
import { StepwrightError } from '../core/errors.ts';
import { isObject, type Json } from '../core/json.ts';
import { limits } from '../core/limits.ts';
import { cutText } from '../core/text.ts';
import type { Output } from '../storage/run-items.ts';
import { nodeOf, type BrowserNode, type Transition } from '../workflow/graph.ts';
import { slugOf } from '../workflow/slug.ts';
import { describeMismatches, mismatches } from '../workflow/user-schema.ts';
import type { Flow } from './flow.ts';
import { checkDepth, checkSize, type FlowData } from './flow-data.ts';
import type { Returned } from './script.ts';

type Variable = Omit<Output, 'node'>;

const data = (z.unknown() as z.ZodType<Json>).optional();
const handoffFormat = z.strictObject({
  to: z.string('must be the slug of a node'),
  summary: z.string('must be text').optional(),
  output: data,
  variables: z
    .array(z.object({ name: z.string().min(1), value: data }), 'must be a list of { name, value }')
    .optional(),
});

class HandoffError extends StepwrightError {
  constructor(message: string) {
    super('HandoffError', message);
  }
}

export function readReturnValue(
  flow: Flow,
  node: BrowserNode,
  outcome: Returned,
): { data: FlowData; handoff?: { to: string; summary: string | undefined } | undefined } {
  checkDepth([outcome.returned, outcome.dictionary], limits.valueDepth + 1);
  const handoff = outcome.isHandoff ? readHandoff(flow, node, outcome.returned) : undefined;
  return { data: dataAfter(flow, handoff?.variables ?? variablesOf(outcome.returned as Json), outcome), handoff };
}

/** Of what a flow script returns, only a plain object becomes variables. */
export function readExecValue(flow: Flow, outcome: Returned): { data: FlowData; returned: Json | undefined } {
  checkDepth([outcome.returned, outcome.dictionary], limits.valueDepth + 1);
  const returned = outcome.returned as Json | undefined;
  const data = dataAfter(flow, isObject(returned) ? variablesOf(returned) : [], outcome);
  checkSize('The return value', returned ?? null, limits.variablesBytes);
  return { data, returned: flow.secrets.mask(returned) };
}

function dataAfter({ secrets, data, state }: Flow, variables: Variable[], { dictionary }: Returned): FlowData {
  if (!isObject(dictionary))
    throw new TypeError('dictionary must stay an object. Set its keys, and do not replace it.');
  const outputs = variables.map(({ name, value, ...rest }) => {
    return { ...rest, node: state.node, name: secrets.mask(name), value: secrets.mask(value) };
  });
  const isUnchanged = JSON.stringify(dictionary) === JSON.stringify(data.dictionary);
  return data.with(outputs, isUnchanged ? undefined : secrets.mask(dictionary)).checkLimits();
}

function variablesOf(returned: Json | undefined): Variable[] {
  if (returned === undefined || returned === null) return [];
  return isObject(returned)
    ? Object.entries(returned).map(([name, value]) => ({ name, value }))
    : [{ name: 'script_output', value: returned }];
}

function readHandoff(
  flow: Flow,
  node: BrowserNode,
  returned: unknown,
): { to: string; summary: string | undefined; variables: Variable[] } {
  const parsed = handoffFormat.safeParse(returned);
  if (!parsed.success) {
    const problems = parsed.error.issues
      .slice(0, 5)
      .map(({ path, message }) => `${['handoff', ...path].join('.')}: ${message}`);
    throw new HandoffError(`${problems.join('; ')}. A handoff takes to, summary, and either output or variables.`);
  }
  const { to, summary, output, variables } = parsed.data;
  const transition = transitionTo(flow, node, to);
  if (output !== undefined && variables)
    throw new HandoffError('A handoff takes either output or variables, never both.');
  if (transition.schema) {
    if (variables)
      throw new HandoffError(`The transition to "${to}" has a schema, so its handoff takes output, not variables.`);
    const found = mismatches(transition.schema, flow.secrets.mask(output));
    if (found.length > 0) {
      throw new HandoffError(
        `The handoff to "${to}" does not fit the transition's schema: ${describeMismatches('output', found)}.`,
      );
    }
  }
  return {
    to: transition.to,
    summary: summary && cutText(flow.secrets.mask(summary), limits.errorTextBytes),
    variables:
      output === undefined
        ? (variables ?? []).map(({ name, value = null }) => ({ name, value }))
        : [{ name: 'output', value: output, hasFields: true }],
  };
}

function transitionTo({ workflow }: Flow, node: BrowserNode, slug: string): Transition {
  const open = node.transitions.filter(({ selector }) => !selector);
  const bySlug = new Map(open.map((transition) => [slugOf(nodeOf(workflow, transition.to).name), transition]));
  const transition = bySlug.get(slug.normalize('NFC'));
  if (transition) return transition;
  const remedy =
    open.length > 0 ? `The valid targets are: ${[...bySlug.keys()].join(', ')}.` : 'Add a transition with no selector.';
  throw new HandoffError(`The node "${node.key}" cannot hand off to "${slug}". ${remedy}`);
}

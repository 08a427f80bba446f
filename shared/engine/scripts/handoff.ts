// Reads a handoff, which names the next node and carries data. It comes from a script or the model, so none of it is trusted.
import { z } from 'zod';
import { StepwrightError } from '../../core/errors.ts';
import { anyJson } from '../../core/json-format.ts';
import { limits } from '../../core/limits.ts';
import { safeParse } from '../../core/safe-parse.ts';
import { cutText } from '../../core/text.ts';
import type { Output } from '../../storage/flow-items.ts';
import { nodeOf, type BrowserNode, type Transition } from '../../workflow/model/graph.ts';
import { slugOf } from '../../workflow/model/slug.ts';
import { describeMismatches, mismatches } from '../../workflow/schemas/user-schema.ts';
import type { StepContext } from '../context.ts';

export type Variable = Omit<Output, 'node'>;

export interface Handoff {
  /** A node's key. Undefined if the selectors are to decide. */
  to: string | undefined;
  summary: string | undefined;
  variables: Variable[];
}

const data = anyJson.optional();
const scriptFormat = z.strictObject({
  to: z.string('must be the slug of a node'),
  summary: z.string('must be text').optional(),
  output: data,
  variables: z
    .array(z.object({ name: z.string().min(1), value: data }), 'must be a list of { name, value }')
    .optional(),
});
const modelFormat = scriptFormat.partial();
type Written = z.output<typeof modelFormat>;

class HandoffError extends StepwrightError {
  constructor(message: string) {
    super('HandoffError', message);
  }
}

export function readHandoff(context: StepContext, node: BrowserNode, returned: unknown): Handoff {
  const written = parse(scriptFormat, returned);
  return handoffAlong(context, transitionTo(context, node, written.to), written);
}

/** A handoff is the model's only way to finish. So it may name a selector's target, or no target where there is no choice. */
export function readModelHandoff(context: StepContext, node: BrowserNode, input: unknown): Handoff {
  const written = parse(modelFormat, input);
  const withoutSelector = node.transitions.filter(({ selector }) => !selector);
  const isNamed = ({ to }: Transition): boolean =>
    slugOf(nodeOf(context.workflow, to).name) === written.to?.normalize('NFC');
  const isLeftToSelectors =
    node.transitions.length === 0 ||
    (written.to === undefined
      ? withoutSelector.length === 0
      : !withoutSelector.some(isNamed) && node.transitions.some(isNamed));
  return handoffAlong(context, isLeftToSelectors ? undefined : transitionTo(context, node, written.to ?? ''), written);
}

function parse<T>(format: z.ZodType<T>, given: unknown): T {
  const parsed = safeParse(format, given);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues
    .slice(0, 5)
    .map(({ path, message }) => `${['handoff', ...path].join('.')}: ${message}`);
  throw new HandoffError(`${problems.join('; ')}. A handoff takes to, summary, and either output or variables.`);
}

function handoffAlong(
  { secrets }: StepContext,
  transition: Transition | undefined,
  { to, summary, output, variables }: Written,
): Handoff {
  if (output !== undefined && variables)
    throw new HandoffError('A handoff takes either output or variables, never both.');
  if (transition?.schema) {
    if (variables)
      throw new HandoffError(`The transition to "${to}" has a schema, so its handoff takes output, not variables.`);
    const found = mismatches(transition.schema, secrets.mask(output));
    if (found.length > 0)
      throw new HandoffError(
        `The handoff to "${to}" does not fit the transition's schema: ${describeMismatches('output', found)}.`,
      );
  }
  return {
    to: transition?.to,
    summary: summary && cutText(secrets.mask(summary), limits.errorTextBytes),
    variables:
      output === undefined
        ? (variables ?? []).map(({ name, value = null }) => ({ name, value }))
        : [{ name: 'output', value: output, hasFields: true }],
  };
}

function transitionTo({ workflow }: StepContext, node: BrowserNode, slug: string): Transition {
  const withoutSelector = node.transitions.filter(({ selector }) => !selector);
  const bySlug = new Map(
    withoutSelector.map((transition) => [slugOf(nodeOf(workflow, transition.to).name), transition]),
  );
  const transition = bySlug.get(slug.normalize('NFC'));
  if (transition) return transition;
  const remedy =
    withoutSelector.length > 0
      ? `The valid targets are: ${[...bySlug.keys()].join(', ')}.`
      : 'Add a transition with no selector.';
  throw new HandoffError(`The node "${node.key}" cannot hand off to "${slug}". ${remedy}`);
}

/** The variables as one object. */
export function valuesOf(variables: Variable[]): Record<string, Variable['value']> {
  return Object.fromEntries(variables.map(({ name, value }) => [name, value]));
}

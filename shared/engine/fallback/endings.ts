// The tools with which the model ends its work on a node.
import { z } from 'zod';
import type { Workplace } from '../../agent/loop.ts';
import { ModelError } from '../../agent/model.ts';
import { defineTool, withoutNulls, type Tool } from '../../agent/tool.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { nodeOf } from '../../workflow/model/graph.ts';
import { slugOf } from '../../workflow/model/slug.ts';
import { checkDepth } from '../state/flow-data.ts';
import { readModelHandoff } from '../scripts/handoff.ts';
import { withVariables } from '../scripts/return-value.ts';
import { chooseTransition } from '../browser/routing.ts';
import type { Visit } from '../state/node-result.ts';
import type { Occasion } from './briefing.ts';
import { endOf } from './recording.ts';
import type { ModelStep } from './model-step.ts';

export const giveUpTool = defineTool(
  'give_up',
  'Fails the node, when the task cannot be done or not safely.',
  { reason: z.string() },
  ({ reason }) => {
    throw new ModelError(`The model gave up: ${cutText(reason, 2000)}`);
  },
);

/** It takes what a handoff takes, and is routed as one is: a visible selector comes first. */
export function transitionTool({ flow, node, browser }: ModelStep, { data }: Occasion, place: Workplace): Tool<Visit> {
  const { disclosure, surface } = place;
  const slugs = node.transitions.map(({ to }) => slugOf(nodeOf(flow.workflow, to).name));
  const schemas = node.transitions.some(({ schema }) => schema);
  const properties: JsonObject = {
    ...(slugs.length > 0 && { to: { type: 'string', enum: [...new Set(slugs)] } }),
    summary: { type: 'string', description: 'What was done, in a sentence' },
    ...(schemas && { output: { description: 'Only for a transition that has a schema' } }),
    variables: {
      type: 'array',
      description: 'The values that the instructions ask you to hand on, for a transition with no schema',
      items: { type: 'object', properties: { name: { type: 'string' }, value: {} }, required: ['name', 'value'] },
    },
  };

  return {
    name: 'take_transition',
    description: 'Ends your work on this node, and says where the workflow goes next.',
    schema: { type: 'object', properties, required: slugs.length > 0 ? ['to', 'summary'] : ['summary'] },
    async run(input) {
      if (surface.dialog) await surface.answerDialog((dialog) => dialog.dismiss());
      checkDepth(input, limits.valueDepth);
      const { to, summary, variables } = readModelHandoff(flow, node, tidied(disclosure.toData(input)));
      const next = await chooseTransition(node, browser, to, 'model');
      if (!next && node.transitions.length > 0)
        throw new Error('None of the selectors is visible, so none of their transitions can be taken yet.');
      const action = { to: next?.paths[0] ?? null, ...(await endOf(variables, place)) };
      return { text: 'Done.', action, end: { next, summary, data: withVariables(flow, data, variables) } };
    },
  };
}

/** Without the empty values that models write for what they leave out. */
function tidied(input: unknown): unknown {
  const given = withoutNulls(input);
  if (!isObject(given)) return given;
  const { variables, ...rest } = given;
  return Array.isArray(variables) && variables.length === 0 ? rest : given;
}

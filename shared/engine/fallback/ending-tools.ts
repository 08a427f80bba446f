// The tools with which the model ends its work on a node.
import { z } from 'zod';
import type { AgentSetup } from '../../agent/loop.ts';
import { ModelError } from '../../agent/model.ts';
import { defineTool, withoutNulls, type Tool } from '../../agent/tool.ts';
import type { ToolUse } from '../../contract/actions.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { nodeOf } from '../../workflow/model/graph.ts';
import { slugOf } from '../../workflow/model/slug.ts';
import { chooseTransition } from '../browser/routing.ts';
import { readModelHandoff, valuesOf } from '../scripts/handoff.ts';
import { withVariables } from '../scripts/return-value.ts';
import { checkDepth } from '../state/flow-data.ts';
import type { NodeResult } from '../state/node-result.ts';
import type { ModelTask } from './briefing.ts';
import type { ModelStep } from './model-step.ts';
import { recordHandoff } from './recording.ts';

export const giveUpTool = defineTool(
  'give_up',
  'Fails the node, when the task cannot be done or not safely.',
  { reason: z.string() },
  ({ reason }) => {
    throw new ModelError(`The model gave up: ${cutText(reason, 2000)}`);
  },
);

/** Its arguments are those of a handoff, and it is routed like one: a visible selector wins. */
export function transitionTool(
  { context, node, browser }: ModelStep,
  { data }: ModelTask,
  agent: AgentSetup,
): Tool<NodeResult> {
  const { secretFilter, agentPage } = agent;
  const slugs = node.transitions.map(({ to }) => slugOf(nodeOf(context.workflow, to).name));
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
      if (agentPage.dialog) await agentPage.answerDialog((dialog) => dialog.dismiss());
      checkDepth(input, limits.valueDepth);
      const { to, summary, variables } = readModelHandoff(
        context,
        node,
        withoutEmptyValues(secretFilter.toData(input)),
      );
      const route = await chooseTransition(node, browser, to, 'model');
      if (!route) throw new Error('None of the selectors is visible, so none of their transitions can be taken yet.');
      const action: ToolUse = {
        tool: 'take_transition',
        to: route.paths[0] ?? null,
        ...(await recordHandoff(variables, agent)),
      };
      const handedOn = variables.length > 0 ? context.secrets.mask(valuesOf(variables)) : undefined;
      return {
        text: 'Done.',
        action,
        end: { ...route, summary, handedOn, data: withVariables(context, data, variables) },
      };
    },
  };
}

/** Models write null or an empty list for a parameter that they mean to leave out. */
function withoutEmptyValues(input: unknown): unknown {
  const given = withoutNulls(input);
  if (!isObject(given)) return given;
  const { variables, ...rest } = given;
  return Array.isArray(variables) && variables.length === 0 ? rest : given;
}

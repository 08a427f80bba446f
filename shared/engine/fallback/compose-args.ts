import { runTurns } from '../../agent/loop.ts';
import { describeData, sections } from '../../agent/prompts.ts';
import { longPageTools } from '../../agent/read-only-tools.ts';
import { withoutNulls, type Tool } from '../../agent/tool.ts';
import { isObject, own, type Json, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { propertiesOf, requiredOf } from '../../workflow/schemas/coerce.ts';
import { applySchema } from '../../workflow/schemas/inputs.ts';
import { describeMismatches, mismatches } from '../../workflow/schemas/user-schema.ts';
import { checkDepth } from '../state/flow-data.ts';
import { describeNode } from './briefing.ts';
import { giveUpTool } from './ending-tools.ts';
import { withAgentPage, type ModelStep } from './model-step.ts';

const [tries, turnsToRead] = [3, 10];

/** The script's `args`, with the unresolved ones worked out by the model. */
export function composeArgs(step: ModelStep, known: JsonObject, unresolved: string[]): Promise<JsonObject> {
  const { context, node } = step;
  const { inputs = {} } = node;
  const { variables } = context.data;
  const properties = unresolved.map((name): [string, Json] => {
    const property = own(propertiesOf(inputs), name);
    const { 'x-source': _pin, ...schema } = isObject(property) ? property : {};
    return [name, schema];
  });
  const { $defs, definitions } = inputs;
  const required = unresolved.filter((name) => requiredOf(inputs).includes(name));
  const schema = {
    type: 'object',
    properties: Object.fromEntries(properties),
    required,
    ...($defs && { $defs }),
    ...(definitions && { definitions }),
  } as JsonObject;

  context.events.emit({ type: 'model.started', node: node.key, why: 'inputs', model: step.model, inputs: unresolved });
  return withAgentPage(step, async (agent) => {
    const { agentPage, secretFilter } = agent;
    const provide: Tool<JsonObject> = {
      name: 'provide_inputs',
      description: 'Gives the script its missing inputs. Leave out an optional one that nothing calls for.',
      schema,
      async run(input) {
        const given = withoutNulls(input);
        if (!isObject(given)) throw new Error('provide_inputs takes an object, with a key for each input.');
        const values = secretFilter.toData(
          Object.fromEntries(Object.entries(given).filter(([name]) => unresolved.includes(name))),
        );
        checkDepth(values, limits.valueDepth);
        const args = applySchema(inputs, { ...known, ...values });
        const found = mismatches(inputs, args).filter(({ path: [name] }) => unresolved.includes(String(name)));
        if (found.length > 0) throw new Error(`${describeMismatches('inputs', found)}.`);
        return { text: 'Done.', action: { tool: 'provide_inputs', names: Object.keys(values) }, end: args };
      },
    };
    const task = sections({
      'Your task': `The node's script is about to run, and lacks these inputs: ${unresolved.join(', ')}. Work them out from what follows and from the page, and call provide_inputs.`,
      ...describeNode(context, node, { ...variables, ...known }),
      'The inputs that it has': describeData(context.secrets.mask(known)),
      "The run's variables": describeData(context.secrets.mask(variables)),
    });
    await agentPage.refreshSnapshot();
    const { isLong } = agentPage.view;
    const tools = [provide, giveUpTool, ...(isLong ? longPageTools(agentPage) : [])];
    const maxTurns = tries + (isLong ? turnsToRead : 0);
    return runTurns({ task, tools, maxTurns, reminder: 'Call provide_inputs.' }, agent);
  });
}

import { runTurns } from '../../agent/loop.ts';
import { describeData, sections } from '../../agent/prompts.ts';
import { withoutNulls, type Tool } from '../../agent/tool.ts';
import { isObject, own, type Json, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { propertiesOf, requiredOf } from '../../workflow/schemas/coerce.ts';
import { applySchema } from '../../workflow/schemas/inputs.ts';
import { describeMismatches, mismatches } from '../../workflow/schemas/user-schema.ts';
import { checkDepth } from '../state/flow-data.ts';
import { describeNode } from './briefing.ts';
import { giveUpTool } from './endings.ts';
import { atThePage, type ModelStep } from './model-step.ts';

const tries = 3;

/** The script's `args`, with those that are `open` composed by the model. */
export function composeArgs(step: ModelStep, known: JsonObject, open: string[]): Promise<JsonObject> {
  const { flow, node } = step;
  const { inputs = {} } = node;
  const { variables } = flow.data;
  const properties = open.map((name): [string, Json] => {
    const property = own(propertiesOf(inputs), name);
    const { 'x-source': _pin, ...schema } = isObject(property) ? property : {};
    return [name, schema];
  });
  const { $defs, definitions } = inputs;
  const required = open.filter((name) => requiredOf(inputs).includes(name));
  const schema = {
    type: 'object',
    properties: Object.fromEntries(properties),
    required,
    ...($defs && { $defs }),
    ...(definitions && { definitions }),
  } as JsonObject;

  flow.events.emit('model.started', node.key, { why: 'inputs', model: step.model, inputs: open });
  return atThePage(step, (place) => {
    const { disclosure } = place;
    const provide: Tool<JsonObject> = {
      name: 'provide_inputs',
      description: 'Gives the script its missing inputs. Leave out an optional one that nothing calls for.',
      schema,
      async run(input) {
        const given = withoutNulls(input);
        if (!isObject(given)) throw new Error('provide_inputs takes an object, with a key for each input.');
        const values = disclosure.toData(
          Object.fromEntries(Object.entries(given).filter(([name]) => open.includes(name))),
        );
        checkDepth(values, limits.valueDepth);
        const args = applySchema(inputs, { ...known, ...values });
        const found = mismatches(inputs, args).filter(({ path: [name] }) => open.includes(String(name)));
        if (found.length > 0) throw new Error(`${describeMismatches('inputs', found)}.`);
        return { text: 'Done.', action: { names: Object.keys(values) }, end: args };
      },
    };
    const task = sections({
      'Your task': `The node's script is about to run, and lacks these inputs: ${open.join(', ')}. Work them out from what follows and from the page, and call provide_inputs.`,
      ...describeNode(flow, node, { ...variables, ...known }),
      'The inputs that it has': describeData(flow.secrets.mask(known)),
      "The run's variables": describeData(flow.secrets.mask(variables)),
    });
    return runTurns({ task, tools: [provide, giveUpTool], maxTurns: tries, reminder: 'Call provide_inputs.' }, place);
  });
}

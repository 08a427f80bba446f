// Works out which inputs a node must declare for its generated script.
import { own, type JsonObject } from '../core/json.ts';
import type { Edit } from '../workflow/edit/edit.ts';
import { asText } from '../workflow/expressions/templates.ts';
import type { BrowserNode, Workflow } from '../workflow/model/graph.ts';
import { propertiesOf, requiredOf } from '../workflow/schemas/coerce.ts';
import type { Recording } from './history.ts';

export interface Input {
  name: string;
  description: string;
  /** This is undefined if the node already declares the input. */
  schema: JsonObject | undefined;
  isRequired: boolean;
}

export function inputsFor(workflow: Workflow, node: BrowserNode, names: Set<string>, recordings: Recording[]): Input[] {
  return [...names].map((name) => {
    const having = recordings.filter(({ data }) => own(data, name) !== undefined);
    const sources = [...new Set(having.map(({ sources }) => sources[name] ?? null))];
    const isRunInput = sources.every((source) => source === null);
    const declared = own(propertiesOf(node.inputs), name);
    const runInput = isRunInput ? own(propertiesOf(workflow.inputs), name) : undefined;
    const types = new Set(
      having
        .map(({ data }) => own(data, name))
        .map((value) => (Array.isArray(value) ? 'array' : value === null ? 'null' : typeof value)),
    );
    const sourceRule: JsonObject | undefined = isRunInput
      ? { from: 'workflow_input' }
      : sources.includes(null)
        ? undefined
        : { from: 'node_output', node: sources.length > 1 ? sources : (sources[0] ?? '') };
    const [type] = types;
    const isOptional = having.length < recordings.length;
    const schema = {
      ...(type && types.size === 1 && !isOptional && { type }),
      // Without a default, the model would be asked to supply a missing value.
      ...(isOptional && { default: null }),
      ...(sourceRule && { 'x-source': sourceRule }),
    };
    const origin = isRunInput
      ? 'An input of the run.'
      : `From ${sources.map((source) => source ?? "the run's inputs").join(' or ')}.`;
    const description = asText(own(declared, 'description') ?? own(runInput, 'description') ?? origin);
    return { name, description, schema: declared === undefined ? schema : undefined, isRequired: !isOptional };
  });
}

export function inputEdits({ inputs: declared }: Pick<BrowserNode, 'inputs'>, inputs: Input[]): Edit[] {
  const added = inputs.flatMap(({ schema, ...input }) => (schema ? [{ ...input, schema }] : []));
  if (added.length === 0) return [];
  const required = [
    ...new Set([...requiredOf(declared), ...added.filter(({ isRequired }) => isRequired).map(({ name }) => name)]),
  ];
  const properties = Object.fromEntries(added.map(({ name, schema }) => [name, schema]));
  if (!declared) return [[['inputs'], { type: 'object', properties, required }]];
  return [
    ...added.map(({ name, schema }): Edit => [['inputs', 'properties', name], schema]),
    [['inputs', 'required'], required],
  ];
}

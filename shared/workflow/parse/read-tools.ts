import { toolFields, type Nodes } from '../../contract/nodes.ts';
import { own, type Json } from '../../core/json.ts';
import type { LlmTool, ScriptNode } from '../model/graph.ts';
import type { FieldReader } from './field-reader.ts';

/** Every provider accepts such a name. */
const toolName = /^[A-Za-z][\w-]{0,63}$/;
const scriptOnlyFields = ['props', 'once', 'retry', 'timeout', 'idempotent'];

/** Reads the tools of an `llm` node. Each tool that is a script also gives a node. */
export function readTools(reader: FieldReader, { key, tools }: Nodes['llm']): { tool: LlmTool; node?: ScriptNode }[] {
  return Object.entries(tools).map(([name, written]) => {
    const path = ['nodes', key, 'tools', name];
    const { description, schema, flow, script, ...fields } = reader.read(path, written, toolFields);
    for (const [field, message] of problemsOf(name, written)) reader.document.report([...path, ...field], message);

    const tool = { name, description, schema: { type: 'object', properties: {}, ...schema }, node: `${key}.${name}` };
    if (script === undefined) return { tool: { ...tool, node: flow ?? tool.node } };
    if (reader.hasNode(tool.node))
      reader.document.report(path, `This tool's step has the key "${tool.node}", and so has a node. Rename one.`);
    const named = { key: tool.node, name: tool.node, description, toolOf: { node: key, name } };
    return { tool, node: { type: 'script', ...named, script, ...fields, next: [], error: [] } };
  });
}

function* problemsOf(name: string, written: Json): Generator<[field: string[], message: string]> {
  const has = (field: string): boolean => own(written, field) !== undefined;
  if (!toolName.test(name))
    yield [[], `A tool's name must be a letter, and then up to 63 ASCII letters, digits, "_" or "-".`];
  if (has('script') === has('flow')) yield [[], `The tool "${name}" is a script or a flow. Give it one of the two.`];
  else if (has('flow'))
    for (const field of scriptOnlyFields.filter(has))
      yield [[field], `${field} is for a tool that is a script. Put it on a node of the flow.`];
  if ((own(own(written, 'schema'), 'type') ?? 'object') !== 'object')
    yield [['schema'], "A tool's arguments have names, so its schema must have type: object."];
}

import { z } from 'zod';
import { nodeKinds, nodeTypes, toolFields, transitionFields } from '../../contract/nodes.ts';
import { formatsOf, type Fields } from '../../contract/nodes/field.ts';
import { triggerFields } from '../triggers/read.ts';
import { fieldsNamingNodes, workflowFields } from './format.ts';

/** Returns the JSON Schema that editors use to check and complete a workflow file. */
export function editorSchema(): object {
  return schemaWith(formatsOf);
}

/** The same with each field's `x-edge` and `x-role`, from which the console makes its forms. */
export function formSchema(): object {
  return schemaWith((fields) =>
    Object.fromEntries(
      Object.entries(fields).map(([name, { writtenAs = name, format, edge, role }]) => {
        const kind = fields === workflowFields ? fieldsNamingNodes.find((each) => each === name) : edge;
        return [writtenAs, format.meta({ 'x-edge': kind, 'x-role': role })];
      }),
    ),
  );
}

function schemaWith(shapeOf: (fields: Fields) => Record<string, z.ZodType>): object {
  const transitions = z.array(z.strictObject(shapeOf(transitionFields))).optional();
  const tools = z.record(z.string(), z.strictObject(shapeOf(toolFields))).optional();
  const nodes = nodeTypes.map((type) =>
    z.strictObject({
      ...shapeOf(nodeKinds[type].fields),
      ...(type === 'browser' && { transitions }),
      ...(type === 'llm' && { tools }),
    }),
  );
  const workflow = z.strictObject({
    ...shapeOf(workflowFields),
    triggers: z.array(z.strictObject(triggerFields)).optional(),
    nodes: z.record(z.string(), z.union(nodes)),
  });
  return z.toJSONSchema(workflow.meta({ title: 'Stepwright workflow' }), { io: 'input', target: 'draft-7' });
}

import { z } from 'zod';
import { nodeKinds, nodeTypes, toolFields, transitionFields } from '../../contract/nodes.ts';
import { formatsOf } from '../../contract/nodes/field.ts';
import { triggerFields } from '../triggers/read.ts';
import { workflowFields } from './format.ts';

/** Returns the JSON Schema that editors use to check and complete a workflow file. */
export function editorSchema(): object {
  const transitions = z.array(z.strictObject(formatsOf(transitionFields))).optional();
  const tools = z.record(z.string(), z.strictObject(formatsOf(toolFields))).optional();
  const nodes = nodeTypes.map((type) =>
    z.strictObject({
      ...formatsOf(nodeKinds[type].fields),
      ...(type === 'browser' && { transitions }),
      ...(type === 'llm' && { tools }),
    }),
  );
  const workflow = z.strictObject({
    ...formatsOf(workflowFields),
    triggers: z.array(z.strictObject(triggerFields)).optional(),
    nodes: z.record(z.string(), z.union(nodes)),
  });
  return z.toJSONSchema(workflow.meta({ title: 'Stepwright workflow' }), { io: 'input', target: 'draft-7' });
}

import { z } from 'zod';
import { flowNodeFields } from './flow-format.ts';
import { browserFields, outputFields, transitionFields, workflowFields } from './format.ts';
import { triggerFields } from '../triggers/read.ts';

export function editorSchema(): object {
  const transitions = z.array(z.strictObject(transitionFields)).optional();
  const shapes = [{ ...browserFields, transitions }, outputFields, ...Object.values(flowNodeFields)];
  const node = z.union(shapes.map((shape: z.ZodRawShape) => z.strictObject(shape)));
  const workflow = z.strictObject({
    ...workflowFields,
    triggers: z.array(z.strictObject(triggerFields)).optional(),
    nodes: z.record(z.string(), node),
  });
  return z.toJSONSchema(workflow.meta({ title: 'Stepwright workflow' }), { io: 'input', target: 'draft-7' });
}

// A workflow as it is written in its files, and the edits that the API makes to them.
import { z } from 'zod';
import { anyJson, jsonObject } from '../core/json-format.ts';
import { limits } from '../core/limits.ts';

const short = z.string().max(limits.keyLength);
const key = short.normalize('NFC');
const path = z.array(short).min(1).max(limits.valueDepth).describe('The keys and indexes from the top of the file.');
const value = anyJson.refine((given: unknown) => given !== undefined, 'is required');

export const SourceProblem = z.object({
  file: z.string().describe("Relative to the workflow's folder."),
  line: z.int(),
  column: z.int(),
  severity: z.enum(['error', 'warning']),
  message: z.string(),
  path: z.array(z.string()).describe('The field of the workflow file that it is about. Empty if there is none.'),
});
export type SourceProblem = z.infer<typeof SourceProblem>;

export const WorkflowSource = z.object({
  file: z.string().nullable().describe("The workflow file's name. Null for a Keen project."),
  value: anyJson.describe('Its value, with no default applied. Null if it does not parse.'),
  files: z.array(z.string()).describe('The text files of the workflow.'),
  problems: z.array(SourceProblem).describe('What validate reports. Empty in a stack.'),
  readOnly: z.string().nullable().describe('Why the workflow cannot be edited, if so.'),
});
export type WorkflowSource = z.infer<typeof WorkflowSource>;

export const SourceFile = z.object({
  text: z.string().describe('With no byte order mark, and with \\n as its line ending.'),
  revision: z.string(),
});
export type SourceFile = z.infer<typeof SourceFile>;

export const SourceEdit = z.discriminatedUnion('op', [
  z.strictObject({ op: z.literal('test'), path: z.array(short), value }),
  z.strictObject({ op: z.literal('set'), path, value }),
  z.strictObject({ op: z.literal('remove'), path }),
  z.strictObject({ op: z.literal('addNode'), key, node: jsonObject }),
  z.strictObject({ op: z.literal('renameNode'), key, to: key }),
  z.strictObject({ op: z.literal('removeNode'), key }),
  z.strictObject({
    op: z.literal('write'),
    file: key,
    text: z.string(),
    revision: short.nullable().describe('The revision that was read, or null for a new file.'),
  }),
]);
export type SourceEdit = z.infer<typeof SourceEdit>;

export const CheckBody = z.strictObject({ edits: z.array(SourceEdit).max(limits.listLength) });
export const EditBody = CheckBody.extend({
  force: z.boolean().describe('Save even if the workflow can run now, and cannot afterwards.').optional(),
});

export const EditResult = z.object({
  problems: z.array(SourceProblem).describe('What validate reports after the edits.'),
  notes: z.array(z.string()).describe('What else the edits have changed, or have left for you to do.'),
});
export type EditResult = z.infer<typeof EditResult>;

export const NewWorkflowBody = z.strictObject({
  name: z
    .string()
    .normalize('NFC')
    .regex(
      new RegExp(String.raw`^(?!node_modules$)[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,${limits.nameLength - 1}}$`, 'u'),
      `must be 1 to ${limits.nameLength} letters, digits, "_" or "-", and begin with a letter or a digit`,
    )
    .describe("The name of the workflow's folder."),
  title: short.min(1).optional(),
});
export type NewWorkflowBody = z.infer<typeof NewWorkflowBody>;

export const RetryStepBody = z.strictObject({
  questionId: short,
  holder: short.describe('Needed while a person holds the page.').optional(),
});

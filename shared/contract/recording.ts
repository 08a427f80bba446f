// A person's recording: what they have decided about its steps, and the workflow that it would become.
import { z } from 'zod';

const [stepId, name] = [z.int().min(0), z.string().max(200)];
const byStep = z.string().regex(/^\d+$/);

/** Where a step's text comes from in later runs. */
export const ValueSource = z.strictObject({
  kind: z.enum(['fixed', 'columns', 'input', 'credential']),
  names: z.array(name).max(50).describe('The columns, or the one input or credential.'),
});
export type ValueSource = z.infer<typeof ValueSource>;

/** Whatever a plan leaves out is worked out from the steps. */
export const RecordingPlan = z.strictObject({
  removed: z.array(stepId).optional(),
  nodes: z
    .record(
      byStep,
      z.strictObject({
        name: name.optional(),
        role: z.enum(['setup', 'repeatable', 'submit']).optional(),
        isJoined: z.boolean().describe('No node begins here.').optional(),
      }),
    )
    .describe('By the step at which each node begins.')
    .optional(),
  sources: z.record(byStep, ValueSource).optional(),
  readings: z.record(byStep, name).describe('The name of each value that is read.').optional(),
  key: z.array(name).min(1).describe('The columns that tell one row from all others.').optional(),
});
export type RecordingPlan = z.infer<typeof RecordingPlan>;

export const RecordingBody = z.strictObject({
  questionId: z.string().max(100),
  plan: RecordingPlan,
  checkpoint: z
    .string()
    .max(100)
    .describe('Waits for the input `record` with this text, so that no step is missed, and adds the files.')
    .optional(),
});
export type RecordingBody = z.infer<typeof RecordingBody>;

export const DraftStep = z.object({
  id: z.int(),
  kind: z.enum(['action', 'typing', 'password', 'read', 'wait']),
  label: z.string(),
  text: z.string().nullable().describe('What was typed, chosen or pointed at.'),
  source: ValueSource.nullable(),
  offers: z.array(ValueSource).describe('The columns and inputs that match.'),
  name: z.string().describe('The name of the value that is read, or one for an input made from this step.'),
  sent: z.array(z.string()),
  problem: z.string().nullable(),
});
export type DraftStep = z.infer<typeof DraftStep>;

export const DraftNode = z.object({
  from: z.int(),
  key: z.string(),
  role: z.enum(['setup', 'repeatable', 'submit']),
  opens: z.string().nullable().describe('The address that it opens before its first step.'),
  isConfirmed: z.boolean().describe('A step waits for something that the site has shown only since the submit.'),
  steps: z.array(DraftStep),
});
export type DraftNode = z.infer<typeof DraftNode>;

export const RecordingDraft = z.object({
  folder: z.string(),
  before: z.string().nullable().describe('For one new node of a workflow, the node that it goes before.'),
  row: z
    .array(z.object({ column: z.string(), header: z.string(), text: z.string() }))
    .describe('The row that is being done.'),
  key: z.array(z.string()),
  keys: z.array(z.array(z.string())).describe('The choices for the key, the best first.'),
  nextStep: z.int(),
  nodes: z.array(DraftNode),
  problems: z.array(z.string()).describe('Why it cannot be saved.'),
  warnings: z.array(z.string()),
  notes: z.array(z.string()).describe('What saving does besides writing the files.'),
  files: z.record(z.string(), z.string()).describe('Only with a checkpoint.'),
  command: z.string().describe('Runs the saved workflow.'),
});
export type RecordingDraft = z.infer<typeof RecordingDraft>;

// A run as the CLI, the API and the client show it. Each schema has a type of the same name.
import { z } from 'zod';
import { anyJson, jsonObject } from '../core/json-format.ts';
import { Actor } from './access.ts';
import { Item, ItemCounts } from './items.ts';

export const Status = z.enum(['queued', 'running', 'waiting', 'completed', 'failed', 'cancelled']);
export type Status = z.infer<typeof Status>;

export const StepError = z.object({
  node: z.string(),
  name: z.string(),
  message: z.string(),
  file: z.string().nullable(),
  line: z.int().nullable(),
  stack: z.string().optional(),
  url: z.string().optional(),
  screenshot: z.string().optional().describe('A path that begins with downloads/.'),
  snapshot: z.string().optional().describe('A path that begins with downloads/.'),
  runId: z.string().optional().describe("The run that first took the node's once key."),
  result: anyJson.optional().describe('What the step of that run returned.'),
});
export type StepError = z.infer<typeof StepError>;

export const Tokens = z.object({
  input: z.int(),
  output: z.int(),
  cached: z.int().describe('The part of input that was read from a cache.'),
});
export type Tokens = z.infer<typeof Tokens>;

export const FailedBranch = z.object({
  index: z.int().describe('Its place in the variable branches, from 0. That has its whole error.'),
  name: z.string().describe('Its item in brief, or the name of its first node.'),
  node: z.string().nullable().describe('Where it failed. Null if it ended with the outcome failure.'),
  reason: z.string(),
});
export type FailedBranch = z.infer<typeof FailedBranch>;

export const Step = z.object({
  node: z.string(),
  to: z.string().nullable(),
  via: z.string().nullable(),
  summary: z.string().nullable(),
  ms: z.number(),
  fellBack: z.boolean().describe('The script failed, and the model or a person finished the step.'),
  byPerson: z.boolean().optional().describe('A person finished the step.'),
  wasNotRun: z.boolean().optional().describe('A rehearsal stopped its path here.'),
  modelCalls: z.int(),
  tokens: Tokens,
  error: StepError.nullable(),
  item: z.int().optional().describe('The index of the item that the step worked on.'),
  failedBranches: z
    .object({ count: z.int(), total: z.int(), first: z.array(FailedBranch) })
    .optional()
    .describe("Present if some of a fan-out's branches failed, even if that was tolerated."),
});
export type Step = z.infer<typeof Step>;

/** A step as it is stored and as events carry it. The model's fields are absent if it called no model. */
export const StoredStep = Step.partial({ fellBack: true, modelCalls: true, tokens: true });
export type StoredStep = z.infer<typeof StoredStep>;

export function filledStep(stored: StoredStep): Step {
  const { fellBack = false, modelCalls = 0, tokens = { input: 0, output: 0, cached: 0 }, ...step } = stored;
  return { ...step, fellBack, modelCalls, tokens };
}

export const ItemRecord = Item.extend({ steps: z.array(Step) });
export type ItemRecord = z.infer<typeof ItemRecord>;

/** The page of a question is open to a person. */
export const Takeover = z.object({
  flow: z.string().describe('The flow whose screen shows the page.'),
  why: z.enum(['failure', 'ask', 'request']),
  error: StepError.nullable(),
  calls: z.array(z.string()).describe("The script's last calls to the browser."),
  sent: z.array(z.string()).describe('The requests that the script has caused, and that could change something.'),
  mayHaveSent: z
    .boolean()
    .describe('The script had acted and is not idempotent, so running it again may submit twice.'),
  choices: z.array(z.object({ answer: z.string(), label: z.string() })).describe('None for an ask node.'),
  credentials: z.array(z.string()).describe('The keys that the input credential can type.'),
});
export type Takeover = z.infer<typeof Takeover>;

export const Question = z.object({
  id: z.string(),
  node: z.string(),
  text: z.string(),
  schema: jsonObject.nullable(),
  secret: z.boolean(),
  expiresAt: z.iso.datetime(),
  needsPage: z.boolean().optional().describe('The question is withdrawn if its page is lost.'),
  hasPicture: z.boolean().optional(),
  takeover: Takeover.optional(),
});
export type Question = z.infer<typeof Question>;

export const RunFile = z.object({ path: z.string(), size: z.int() });
export type RunFile = z.infer<typeof RunFile>;

export const RunSummary = z.object({
  id: z.string(),
  workflow: z.string(),
  version: z.string(),
  status: Status,
  ok: z.boolean().nullable(),
  reason: z.string().nullable(),
  outcome: z.string().nullable(),
  createdAt: z.iso.datetime(),
  endedAt: z.iso.datetime().nullable(),
  startedBy: Actor.nullable().describe('Null for a run from a release that did not keep this.'),
  profile: z.string().nullable(),
  isRehearsal: z.boolean().optional().describe('The run leaves out every node that is not idempotent.'),
  isAbandoned: z
    .boolean()
    .optional()
    .describe('The run has not ended, and nothing is running it. Resume or cancel it.'),
  items: ItemCounts.optional().describe('Present once the run has reached a batch.'),
  retryOf: z.string().optional().describe('The run whose failed and pending items this run took over.'),
  retries: z.array(z.string()).optional().describe('The runs that took over items of this run.'),
});
export type RunSummary = z.infer<typeof RunSummary>;

export const RunRecord = RunSummary.extend({
  error: StepError.nullable(),
  result: anyJson,
  response: anyJson,
  message: z.string().nullable(),
  browser: z.string().optional().describe('The name of the remote browser that the run has used.'),
  question: z.string().nullable().describe('The text of the first of questions.'),
  questions: z.array(Question).describe('The questions that are waiting for an answer.'),
  variables: jsonObject,
  dictionary: jsonObject,
  modelCalls: z.int(),
  tokens: Tokens,
  steps: z.array(Step),
  files: z.array(RunFile).describe('The files in downloads/.'),
});
export type RunRecord = z.infer<typeof RunRecord>;

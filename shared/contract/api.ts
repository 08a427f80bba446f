// What the API takes and returns. Requests are checked against these, and the OpenAPI document is made from them.
import { z } from 'zod';
import { anyJson, jsonObject } from '../core/json-format.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { evidenceIdFormat, EvidenceLevel } from './evidence.ts';
import { ItemStatus, Settlement } from './items.ts';
import { RunRecord, Status } from './run.ts';
import { SourceProblem } from './source.ts';

const short = z.string().max(limits.keyLength);
const count = (least: number, most: number): z.ZodNumber => z.coerce.number<number>().int().min(least).max(most);

export const wait = count(0, limits.longestPollSeconds)
  .default(0)
  .describe('Wait up to this many seconds for the run to end or to ask a question.');
export const paging = {
  limit: count(1, limits.listLength).default(100),
  cursor: z.string().max(4000).describe('The value of next in the previous page.').optional(),
};
/** A date stands for its whole day in UTC. */
const moment = (timeOfDay: string): z.ZodType<string, string> =>
  z
    .union(
      [z.iso.date(), z.iso.datetime({ offset: true })],
      'must be a date or a time, such as 2026-01-31 or 2026-01-31T07:00:00Z',
    )
    .transform((text) => new Date(text.includes('T') ? text : `${text}T${timeOfDay}Z`).toISOString());
export const runFilter = {
  workflow: z.string().optional(),
  status: Status.optional(),
  ok: z
    .enum(['true', 'false'])
    .transform((text) => text === 'true')
    .describe('With false, every run that has ended and went wrong, whatever its status.')
    .optional(),
  search: short
    .describe("The start of a run's id, or words from its inputs, uploads, workflow, profile, starter or outcome.")
    .optional(),
  since: moment('00:00:00')
    .describe('Only runs created at or after this time, or from this day on, in UTC.')
    .optional(),
  until: moment('23:59:59.999')
    .describe('Only runs created at or before this time, or up to and on this day, in UTC.')
    .optional(),
};
export const itemFilter = {
  status: ItemStatus.optional(),
  search: short.describe("The row's number, or text in its cells, key, reason or result, in any case.").optional(),
  from: count(0, 1e14).default(0).describe('Only items with at least this index.'),
};
export const eventFilter = {
  after: count(0, 1e14).default(0).describe('Only events with a greater seq.'),
  type: z.string().default('').describe('Only events whose type starts with this.'),
  wait: wait.describe('Wait up to this many seconds for an event.'),
};
export const evidenceFilter = {
  item: count(0, 1e14).describe('Only the steps of the item with this index.').optional(),
  order: z.enum(['oldest', 'newest']).default('oldest').describe('Which steps come first.'),
  from: z
    .string()
    .regex(evidenceIdFormat, "must be a step's id")
    .describe('Begin at the step with this id.')
    .optional(),
};
export const redirect = z
  .enum(['true', 'false'])
  .default('true')
  .describe('If false, the URL is returned in the body.');
export const segmentOverride = z
  .string()
  .optional()
  .describe('Replaces the one in the path, which can then be "-". API Gateway garbles "%", "?" and "/" there.');

export const StartBody = z.strictObject({
  inputs: jsonObject.optional(),
  uploads: z
    .array(short)
    .max(limits.listLength)
    .describe('Ids from POST /v1/uploads, or from the inputs of another run.')
    .optional(),
  profile: short.optional(),
  message: z.string().optional(),
  cookies: z.record(z.string(), z.string()).optional(),
  sessionId: short.optional().describe('In a Keen project, runs with the same one go on with one conversation.'),
  settings: jsonObject.optional().describe("These override a Keen project's settings, key by key."),
  userId: short.optional(),
  userEmail: short.optional(),
  entry: short.optional(),
  evidence: EvidenceLevel.optional(),
  rehearse: z.boolean().describe('Stop each path before its first node that is not idempotent.').optional(),
});
export type StartBody = z.infer<typeof StartBody>;

export const RunInputs = z.object({
  inputs: jsonObject,
  message: z.string().nullable(),
  profile: z.string().nullable(),
  isRehearsal: z.boolean(),
  isWhole: z
    .boolean()
    .describe('False if a credential in it is masked, or the run also had cookies, settings or a session.'),
  uploads: z.array(
    z.object({ id: z.string().describe('A new run takes it in uploads.'), name: z.string(), size: z.int() }),
  ),
  failed: jsonObject
    .nullable()
    .describe('The input that an each node went through, with only the items whose branches failed.'),
});
export type RunInputs = z.infer<typeof RunInputs>;

export const ResumeBody = z.strictObject({ from: short.optional(), latest: z.boolean().optional() });
export type ResumeBody = z.infer<typeof ResumeBody>;

export const ResumePoint = z.object({
  from: z.string().describe('The node at which the run stopped, and so would go on.'),
  nodes: z
    .array(
      z.object({
        key: z.string(),
        hasActed: z.boolean().describe('It has run, and is neither idempotent nor once, so it could submit twice.'),
        leadsTo: z.array(z.string()).describe('The other such nodes that can follow it.'),
        keeps: z
          .object({ node: z.string(), branches: z.int(), total: z.int() })
          .optional()
          .describe("A resume from here does not repeat this many of that fan-out's branches, which have succeeded."),
      }),
    )
    .describe('The nodes that the run can be resumed from.'),
});
export type ResumePoint = z.infer<typeof ResumePoint>;

export const SettleBody = z.strictObject({
  as: Settlement.describe('done if the site has it. free if it does not, so that it may be sent again.'),
});
export const SettleKeyBody = SettleBody.extend({ key: z.string().min(1) });

export const OnceKey = z.object({
  key: z.string(),
  state: z.enum(['done', 'unknown']),
  runId: z.string().describe('The run that took the key.'),
  node: z.string(),
  time: z.iso.datetime(),
  result: anyJson,
});
export type OnceKey = z.infer<typeof OnceKey>;

export const AnswerBody = z.strictObject({
  answer: anyJson.refine((value: unknown) => value !== undefined, 'is required'),
  questionId: short.describe('Needed when the run has several questions.').optional(),
  holder: short.describe('Needed while a person holds the page of a takeover.').optional(),
});
export type AnswerBody = z.infer<typeof AnswerBody>;

export const QuestionPicture = z.object({ png: z.string().describe('In base64.') });
export type QuestionPicture = z.infer<typeof QuestionPicture>;

export const KeyedAnswer = z.object({
  runId: z.string().nullable().describe('Null if the answer is kept for a question that is still to come.'),
});
export type KeyedAnswer = z.infer<typeof KeyedAnswer>;

const mostUploadBytes = limits.folderBytes.uploads;
export const UploadBody = z.strictObject({
  name: short.min(1),
  size: z
    .int()
    .min(0)
    .max(mostUploadBytes, `must be at most ${formatBytes(mostUploadBytes)}`),
});
export const UploadLink = z.object({ id: z.string(), url: z.url(), headers: z.record(z.string(), z.string()) });
export type UploadLink = z.infer<typeof UploadLink>;

export const FileLink = z.object({ url: z.url() });
export type FileLink = z.infer<typeof FileLink>;

const link = z
  .strictObject({ $url: z.url() })
  .describe('Stands for a value too large for a response. GET it, with no key.');
const { message, questions, steps, files } = RunRecord.shape;
export const LinkedRecord = RunRecord.extend({
  message: message.or(link),
  questions: questions.or(link),
  steps: steps.or(link),
  files: files.or(link),
  linked: z.array(z.string()).describe('The fields that have been replaced by a link.'),
}).describe('Any field over 1 MB is replaced by {"$url": …}.');

export const NodeSummary = z.object({
  key: z.string(),
  name: z.string(),
  type: z.string(),
  edges: z.array(z.object({ to: z.string(), kind: z.string(), label: z.string().optional() })),
  scripted: z.boolean(),
  model: z.enum(['always', 'sometimes', 'never']).describe('Whether the node calls the model.'),
  detail: z.string().nullable().describe("A condition's test, a question, a prompt, an outcome or the like."),
});
export type NodeSummary = z.infer<typeof NodeSummary>;

export const WorkflowSummary = z.object({
  name: z.string(),
  title: z.string(),
  description: z.string().nullable(),
  profile: z.string().nullable(),
  editable: z.boolean().describe('Whether its nodes can be changed through this API.'),
  version: z.string(),
  inputs: jsonObject.nullable(),
  uploadInputs: z
    .array(z.object({ input: z.string(), prefix: z.string() }))
    .optional()
    .describe("The inputs that name an upload. Each takes the file's name, after its prefix."),
  entries: z.array(z.string()),
  settings: jsonObject.nullable().describe("A Keen project's settings. Null for any other workflow."),
  graph: z.object({
    start: z.string().nullable(),
    finally: z.string().nullable(),
    onBrowserLost: z.string().nullable(),
    nodes: z.array(NodeSummary),
  }),
  triggers: z.array(jsonObject),
  errors: z.array(SourceProblem).describe('Present if it cannot run. The rest is then what could be read.').optional(),
});
export type WorkflowSummary = z.infer<typeof WorkflowSummary>;

export const NodeSettings = z.strictObject({
  description: z.string().nullable(),
  instructions: z.string().nullable(),
  script: z.string().nullable(),
  onScriptFailure: z.enum(['fallback', 'cancel', 'error', 'person']).nullable(),
  props: jsonObject.nullable(),
});
export type NodeSettings = z.infer<typeof NodeSettings>;

const revision = z
  .string()
  .describe('A change must name the revision that was read, and fails if there is a newer one.');
export const NodeBody = NodeSettings.partial().extend({ revision });
export const NodeDetails = z.object({
  ...NodeSettings.shape,
  revision,
  scripts: z.array(z.string()).describe("The files in the node's folder."),
  readOnly: z.string().nullable().describe('Why this node cannot be changed even under serve, if so.'),
  warnings: z.array(z.string()).describe('After a change: the warnings that it has caused.').optional(),
});
export type NodeDetails = z.infer<typeof NodeDetails>;

export const AttachBody = z.strictObject({ diff: z.string().describe('The diff of the proposal that you have read.') });
export const ScriptProposal = z.object({ script: z.string(), diff: z.string(), isARepair: z.boolean() });
export type ScriptProposal = z.infer<typeof ScriptProposal>;

export const NodeStats = z.object({
  node: z.string(),
  steps: z.int(),
  medianMs: z.number(),
  failures: z.int(),
  fallbacks: z.int(),
  modelCalls: z.int(),
});
export type NodeStats = z.infer<typeof NodeStats>;

export const Problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  errors: z.array(z.object({ path: z.string(), message: z.string() })).optional(),
});
export type Problem = z.infer<typeof Problem>;

export function listOf(item: z.ZodType): z.ZodType {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}

// The fields of the nodes that need no browser.
import { z } from 'zod';
import { anyObject } from '../../core/json-format.ts';
import { type Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { formatDuration } from '../model/duration.ts';
import { commonFields, duration, label, model, oneOrMoreNodes, retry, scriptFields, userSchema } from './format.ts';
import { solePlaceholder } from '../expressions/templates.ts';

export const map = anyObject('must be a map');
const next = oneOrMoreNodes.describe('Where to go next. A list is paths that run one after the other.').optional();
const error = oneOrMoreNodes.describe('Where to go when this fails.').optional();
const items = z
  .unknown()
  .refine(
    (value) => Array.isArray(value) || solePlaceholder(value as Json) !== undefined,
    'must be a list, or one placeholder such as ${dictionary.claims}',
  )
  .meta({ type: ['array', 'string'] }) as z.ZodType<Json>;
const tolerateFailures = z
  .union([z.boolean(), z.int().nonnegative()], 'must be true, false or how many branches may fail')
  .transform((allowed) => (allowed === true ? Infinity : Number(allowed)))
  .describe('Whether branches may fail, or how many. Default: none.')
  .optional();

export const flowNodeFields = {
  script: {
    type: z.literal('script'),
    ...commonFields,
    script: z.string().min(1).describe('A flow script, relative to src/scripts/. It may have placeholders.'),
    props: map.describe('What exec(props) gets. Each value is expanded, and arrives as text.').optional(),
    next,
    error,
    ...scriptFields,
  },
  assign: {
    type: z.literal('assign'),
    ...commonFields,
    set: map.describe('Dictionary keys and their values, written in order.'),
    next,
  },
  condition: {
    type: z.literal('condition'),
    ...commonFields,
    if: z
      .union([z.string(), z.boolean()], 'must be text, such as "${dictionary.total} > 100"')
      .transform(String)
      .describe("Literals, placeholders and JavaScript's operators."),
    next,
    else: next,
  },
  loop: {
    type: z.literal('loop'),
    ...commonFields,
    items,
    as: z.string().min(1).describe('The dictionary key that gets each item.'),
    body: oneOrMoreNodes.describe('Where to go with each item. Lead back here for the next one.'),
    next,
  },
  call: {
    type: z.literal('call'),
    ...commonFields,
    flow: label.describe('The node to run from, until its paths end.'),
    next,
    error,
  },
  parallel: {
    type: z.literal('parallel'),
    ...commonFields,
    flows: z.array(label).min(1).describe('The first node of each branch.'),
    tolerateFailures,
    next,
    error,
  },
  each: {
    type: z.literal('each'),
    ...commonFields,
    items,
    flow: label.describe("The first node of each item's branch."),
    concurrency: z
      .int()
      .positive()
      .max(limits.branchesAtOnce, `must be at most ${limits.branchesAtOnce}`)
      .describe('How many branches run at once. Default: 15, or 1 if they can open a browser.')
      .optional(),
    profile: z
      .string()
      .min(1)
      .describe("Each branch's own profile, with placeholders. It must be one of the workflow's profiles.")
      .optional(),
    tolerateFailures,
    next,
    error,
  },
  wait: {
    type: z.literal('wait'),
    ...commonFields,
    for: z
      .union([z.number(), z.string()], 'must be a duration, such as 30s')
      .describe('Seconds, or text such as 30s, 5m, 2h or 3d. It may have placeholders.'),
    next,
  },
  ask: {
    type: z.literal('ask'),
    ...commonFields,
    question: z.string().min(1).describe('What to ask a person. It may have placeholders.'),
    schema: userSchema.describe('JSON Schema for the answer.').optional(),
    key: label.describe('Lets someone answer with no run id. It may have placeholders.').optional(),
    secret: z.boolean().describe('The variable answer is then a token that scripts can fill in.').optional(),
    timeout: duration
      .refine((ms) => !(ms > limits.longestWaitMs), `must be at most ${formatDuration(limits.longestWaitMs)}`)
      .describe('How long to wait for the answer. Default: 24h.')
      .optional(),
    next,
    error,
  },
  llm: {
    type: z.literal('llm'),
    ...commonFields,
    agent: label
      .describe("Whose newest root prompt is sent, and whose response this is. Default: the node's key.")
      .optional(),
    prompts: z
      .array(z.strictObject({ role: z.enum(['system', 'user', 'assistant']), content: z.string() }))
      .describe('Sent in order. They may have placeholders.')
      .optional(),
    saveAs: z.string().min(1).describe('A dictionary key that gets the answer too.').optional(),
    schema: userSchema.describe('JSON Schema for the answer.').optional(),
    model: model.optional(),
    retry: retry.optional(),
    timeout: scriptFields.timeout.describe('How long the answer may take. Default: 5m.'),
    next,
    error,
  },
};

export type FlowNodeType = keyof typeof flowNodeFields;

// The workflow file's fields. These shapes, and those in flow-format.ts, validate a file and generate the schema for editors.
import { z } from 'zod';
import { anyJson, anyObject } from '../../core/json-format.ts';
import { isObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { browserFormat } from './browser-format.ts';
import { durationPattern, formatDuration, parseDuration } from '../model/duration.ts';
import { modelNamePattern, modelNameRemedy } from '../model/model-name.ts';

const durationRemedy = 'must be a positive number of seconds, or text such as 500ms, 30s, 5m, 2h or 3d';
export const duration = z
  .union([z.number(), z.string().regex(durationPattern, durationRemedy)], durationRemedy)
  .transform(parseDuration)
  .refine((ms) => ms > 0, durationRemedy);

export const label = z.union([z.string(), z.number()], 'must be text').transform(String);
export const userSchema = anyObject('must be a JSON Schema, such as { type: object, properties: { … } }');

export const model = z
  .string()
  .regex(modelNamePattern, modelNameRemedy)
  .describe('The model to fall back on, or "none".');

export const nodeKey = z
  .string()
  .regex(
    new RegExp(String.raw`^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_. -]{0,${limits.nodeKeyLength - 1}}$`, 'u'),
    `must be 1 to ${limits.nodeKeyLength} letters, digits, spaces, "_", "-" or "."`,
  );

export const profileName = z
  .string()
  .regex(
    new RegExp(String.raw`^[A-Za-z0-9][\w.-]{0,${limits.nameLength - 1}}$`),
    `must be 1 to ${limits.nameLength} ASCII letters, digits, "_", "-" or "."`,
  );

export const logLevels = ['debug', 'info', 'warning', 'error'] as const;
export type LogLevel = (typeof logLevels)[number];

export const oneOrMoreNodes = z
  .union([label, z.array(label).min(1)], 'must be a node key or a list of node keys')
  .transform((keys) => [keys].flat());

export const sourceFormat = z.discriminatedUnion(
  'from',
  [
    z.strictObject({ from: z.literal('workflow_input') }),
    z.strictObject({ from: z.literal('node_output'), node: oneOrMoreNodes }),
    z.strictObject({ from: z.literal('llm') }),
    z.strictObject({ from: z.literal('dictionary'), path: z.string().min(1).optional() }),
  ],
  'must be workflow_input, node_output, dictionary or llm',
);

export const transitionFields = {
  to: label.describe('The key of the next node.'),
  description: z.string().describe('When to take this transition.').optional(),
  selector: z.string().min(1).describe('Take this transition when a matching element is visible.').optional(),
  schema: userSchema.describe("JSON Schema for the handoff's output.").optional(),
};

export const commonFields = {
  name: label.describe('The display name. Handoffs use its slug. Default: the key.').optional(),
  description: z.string().optional(),
};

export const retry = z
  .strictObject({
    attempts: z
      .int()
      .positive()
      .max(limits.attempts, `must be at most ${limits.attempts}`)
      .default(3)
      .describe('How many tries in all.'),
    delay: z
      .union([z.literal(0), duration], durationRemedy)
      .default(1000)
      .describe('Before the second try. Default: 1s.'),
    backoff: z
      .number()
      .refine((factor) => factor >= 1, 'must be at least 1')
      .default(2)
      .describe('What each delay is multiplied by.'),
  })
  .describe('Try a failed step again, before any fallback or error edge.');

export const scriptFields = {
  once: label
    .describe('A key, with placeholders. A step whose key this workflow has had before, in any run, does not run.')
    .optional(),
  retry: retry.optional(),
  timeout: duration
    .refine((ms) => !(ms > limits.longestScriptMs), `must be at most ${formatDuration(limits.longestScriptMs)}`)
    .describe("The script's time limit. Default: 5m.")
    .optional(),
  idempotent: z.boolean().describe('The step is safe to run again after an interruption.').optional(),
};

export const browserFields = {
  type: z.literal('browser').optional(),
  ...commonFields,
  script: z.string().min(1).describe('A page script, relative to shared/<node key>/.').optional(),
  instructions: z.string().min(1).describe('What a model should do on this node. {{.name}} is a variable.').optional(),
  inputs: userSchema.describe("JSON Schema for the script's args. Pin a property with x-source.").optional(),
  transitions: z.array(z.unknown()).optional(),
  onScriptFailure: z
    .enum(['fallback', 'cancel', 'error'])
    .describe('Default: fallback with instructions, else error with an error edge, else cancel.')
    .optional(),
  error: oneOrMoreNodes.describe('Where to go when the script fails or is interrupted.').optional(),
  model: model.optional(),
  maxTurns: z
    .int()
    .positive()
    .describe("How many answers the model may give in one step. Default: the workflow's.")
    .optional(),
  ...scriptFields,
};

export const outputFields = {
  type: z.literal('output'),
  ...commonFields,
  outcome: label.describe('Default: success. The outcome "failure" makes the run not ok.').optional(),
  result: anyJson.describe('The result, with ${variables.…} placeholders. Default: the variable output.').optional(),
  schema: userSchema.describe('JSON Schema for the result.').optional(),
};

export const workflowFields = {
  $schema: z.string().optional(),
  title: label.optional(),
  description: z.string().optional(),
  start: label.describe('The key of the first node to run. Default: the first one written.').optional(),
  inputs: userSchema.describe("JSON Schema for the run's inputs.").optional(),
  profile: profileName.describe('The default credential profile.').optional(),
  maxSteps: z.int().positive().describe('Default: 1000.').optional(),
  timeout: duration.describe("The run's time limit. Default: 1h.").optional(),
  lock: label.describe('Runs with the same lock go one at a time. It may have placeholders.').optional(),
  finally: label.describe('The node to go to when the run ends, however it does.').optional(),
  deliver: z
    .string()
    .min(1)
    .describe(
      'Where downloads/ is copied at the end: s3://bucket/prefix, or locally a folder. It may have placeholders.',
    )
    .optional(),
  retention: duration
    .refine((ms) => !(ms < 1000 || ms > 36_500 * 86_400_000), 'must be from 1s to 36500d')
    .describe('How long an ended run is kept. Default: 30d.')
    .optional(),
  browser: browserFormat.optional(),
  profiles: z
    .array(z.string().regex(/^[\w.*-]{1,64}$/, "must be a profile's name, with * for any characters"))
    .describe('The profiles that an each node may give its branches.')
    .optional(),
  onBrowserLost: label.describe('The node to go to when the browser has died.').optional(),
  captureFailures: z.boolean().describe('Save a screenshot and a snapshot of a failed step. Default: true.').optional(),
  logLevel: z.enum(logLevels).describe('The lowest level that is kept. Default: debug.').optional(),
  model: model.optional(),
  maxTurns: z.int().positive().describe('How many answers the model may give in one step. Default: 30.').optional(),
  maxTokens: z
    .int()
    .positive()
    .describe('How many tokens a run may send to models and get from them. Default: 2,000,000.')
    .optional(),
  rootAgent: label
    .describe("The agent that gets the run's message and gives its response. Default: the workflow's name.")
    .optional(),
  triggers: z.array(z.unknown()).optional(),
  webhooks: z
    .array(
      z.strictObject({
        url: z.string().regex(/^(https?:\/\/\S+|##\w+##\S*)$/, 'must be an http or https address'),
        secret: z
          .string('must be a token in quotes, such as "##WEBHOOK_SECRET##"')
          .regex(/^##[A-Z][A-Z0-9_]*##$/, 'must be a token, such as "##WEBHOOK_SECRET##", and not the secret itself'),
      }),
    )
    .max(limits.webhooks, `must list at most ${limits.webhooks}`)
    .describe('Told when a run ends or asks.')
    .optional(),
  nodes: z.unknown().refine((nodes) => isObject(nodes) && Object.keys(nodes).length > 0, 'must map keys to nodes'),
};

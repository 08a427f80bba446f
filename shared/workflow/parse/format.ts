// The top-level fields of a workflow file. The fields of its nodes are in contract/nodes.ts.
import { z } from 'zod';
import { EvidenceLevel } from '../../contract/evidence.ts';
import { defaultsToKey, optional, required, withDefault } from '../../contract/nodes/field.ts';
import { count, duration, label, model, text, userSchema } from '../../contract/nodes/formats.ts';
import { anyJson } from '../../core/json-format.ts';
import { isObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { browserFormat } from './browser-format.ts';

export const profileName = z
  .string()
  .regex(
    new RegExp(String.raw`^[A-Za-z0-9][\w.-]{0,${limits.nameLength - 1}}$`),
    `must be 1 to ${limits.nameLength} ASCII letters, digits, "_", "-" or "."`,
  );
const profilePattern = z.string().regex(/^[\w.*-]{1,64}$/, "must be a profile's name, with * for any characters");

export const logLevels = ['debug', 'info', 'warning', 'error'] as const;
export type LogLevel = (typeof logLevels)[number];

const retention = duration.refine((ms) => !(ms < 1000 || ms > 36_500 * 86_400_000), 'must be from 1s to 36500d');

const webhook = z.strictObject({
  url: z.string().regex(/^(https?:\/\/\S+|##\w+##\S*)$/, 'must be an http or https address'),
  secret: z
    .string('must be a token in quotes, such as "##WEBHOOK_SECRET##"')
    .regex(/^##[A-Z][A-Z0-9_]*##$/, 'must be a token, such as "##WEBHOOK_SECRET##", and not the secret itself'),
});
const webhooks = z.array(webhook).max(limits.webhooks, `must list at most ${limits.webhooks}`);

const workflowId = text
  .refine((id) => !id.includes('${'), 'cannot have a placeholder. Write fixed text, and put the placeholder in once')
  // The once commands take an id in place of a folder.
  .refine((id) => !id.includes('/'), 'cannot have a "/". Write it like the name of a folder')
  .normalize('NFC')
  .describe("What the once keys belong to, in a copied or renamed folder too. Default: the folder's name.");

export const fieldsNamingNodes = ['start', 'finally', 'onBrowserLost'] as const;

export const workflowFields = {
  $schema: optional(z.string()),
  id: defaultsToKey(workflowId),
  title: defaultsToKey(label),
  description: optional(z.string()),
  start: optional(label.describe('The key of the first node to run. Default: the first one written.')),
  inputs: optional(userSchema.describe("JSON Schema for the run's inputs.")),
  profile: optional(profileName.describe('The default credential profile.')),
  maxSteps: withDefault(count.describe('Default: 1000.'), limits.defaultSteps),
  timeoutMs: withDefault(duration.describe("The run's time limit. Default: 1h."), limits.defaultRunMs, {
    writtenAs: 'timeout',
  }),
  lock: optional(label.describe('Runs with the same lock go one at a time. It may have placeholders.'), {
    role: 'template',
  }),
  finally: optional(label.describe('The node to go to when the run ends, however it does.')),
  deliver: optional(
    text.describe(
      'Where downloads/ is copied at the end: s3://bucket/prefix, or locally a folder. It may have placeholders.',
    ),
  ),
  retentionMs: withDefault(
    retention.describe('How long an ended run is kept. Default: 30d.'),
    limits.defaultRetentionMs,
    { writtenAs: 'retention' },
  ),
  browser: withDefault(browserFormat, {}),
  profiles: withDefault(z.array(profilePattern).describe('The profiles that an each node may give its branches.'), []),
  onBrowserLost: optional(label.describe('The node to go to when the browser has died.')),
  captureFailures: withDefault(
    z.boolean().describe('Save a screenshot and a snapshot of a failed step. Default: true.'),
    true,
  ),
  evidence: withDefault(EvidenceLevel.describe(`${EvidenceLevel.description} Default: failures.`), 'failures'),
  logLevel: withDefault(z.enum(logLevels).describe('The lowest level that is kept. Default: debug.'), 'debug'),
  model: optional(model),
  maxTurns: withDefault(
    count.describe('How many answers the model may give in one step. Default: 30.'),
    limits.defaultTurns,
  ),
  maxTokens: withDefault(
    count.describe('How many tokens a run may send to models and get from them. Default: 2,000,000.'),
    limits.defaultRunTokens,
  ),
  rootAgent: defaultsToKey(
    label.describe("The agent that gets the run's message and gives its response. Default: the workflow's name."),
  ),
  triggers: withDefault(z.array(anyJson), []),
  webhooks: withDefault(webhooks.describe('Told when a run ends or asks.'), []),
  nodes: required(
    anyJson.refine((nodes) => isObject(nodes) && Object.keys(nodes).length > 0, 'must map keys to nodes'),
  ),
};

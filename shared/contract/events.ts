// Every event that a run can write.
import { z } from 'zod';
import { anyJson, jsonObject } from '../core/json-format.ts';
import { ActionEffects, BrowserAction, Pointed, ToolUse } from './actions.ts';
import { ItemCounts, ItemStatus } from './items.ts';
import { Status, StepError, StoredStep, Tokens } from './run.ts';

const [text, orNull] = [z.string(), z.string().nullable()];

function event<const Type extends string, Details extends z.ZodRawShape>(
  types: Type[],
  details: Details,
): z.ZodObject<{ type: z.ZodLiteral<Type>; node: typeof orNull } & Details> {
  return z.object({ type: z.literal(types), node: orNull, ...details });
}

export const ChatKind = z.enum([
  'out',
  'thinking',
  'error',
  'files',
  'agent_start',
  'agent_progress',
  'agent_stream',
  'agent_end',
]);

const recordedStart = {
  why: z.enum(['instructions', 'routing', 'fallback']),
  instructionsHash: text,
  scriptHash: text,
  // The node's data, or null if it was too large, and the node that each value came from.
  data: jsonObject.nullable(),
  sources: z.record(text, orNull),
};

/** An event as its writer gives it. */
export const NewEvent = z.union([
  event(['run.started', 'run.resumed'], { id: text, workflow: text, isRehearsal: z.boolean().optional() }),
  event(['run.queued'], { text }),
  event(['run.waiting'], { text, questionId: text, isTakeover: z.boolean().optional() }),
  event(['run.paused'], {}),
  event(['run.ended'], { status: Status, reason: orNull, outcome: orNull }),
  event(['step.started'], { name: text, step: z.int() }),
  event(['step.completed', 'step.failed'], {}).extend({ ...StoredStep.shape, step: z.int(), variables: jsonObject }),
  event(['batch.started'], { items: ItemCounts }),
  event(['item.started'], { item: z.int(), line: z.int(), key: orNull, attempt: z.int() }),
  // An unknown item ends once more if a check settles it. `items` has the counts of the whole run.
  event(['item.ended'], {
    item: z.int(),
    line: z.int(),
    key: orNull,
    status: ItemStatus,
    reason: orNull,
    items: ItemCounts,
  }),
  event(['step.fallback'], { error: StepError }),
  event(['model.started'], { why: z.literal('inputs'), model: text, inputs: z.array(text) }),
  event(['model.started'], { ...recordedStart, model: text }),
  event(['person.started'], recordedStart),
  event(['person.action'], { ok: z.literal(true) })
    .and(BrowserAction)
    .and(ActionEffects),
  // The first of these begins a recording. `data` has the item and the inputs, or is null if they are too large.
  event(['person.recording'], { questionId: text, checkpoint: text, data: jsonObject.nullable() }),
  event(['person.pointed'], Pointed.shape),
  event(['model.call'], { model: text, tokens: Tokens, ms: z.number(), text }),
  event(['model.page', 'person.page'], { url: text, marks: z.array(z.tuple([text, text])) }),
  event(['model.action'], { ok: z.literal(true) }).and(ToolUse),
  // A call that failed before it reached the page has only the name that the model gave, which can be any text.
  event(['model.action'], { ok: z.literal(false), error: text }).and(ToolUse.or(z.object({ tool: text }))),
  event(['log.debug', 'log.info', 'log.warning', 'log.error'], { text }),
  // The script chooses which further details a chat line has.
  event(
    ChatKind.options.map((kind) => `chat.${kind}` as const),
    { text },
  ),
  event(['browser.download'], { path: text }),
  // `browser` is the name of a remote browser.
  event(['browser.waiting', 'browser.opened', 'browser.attached'], { browser: text, text }),
  event(['browser.moved'], { url: text }),
  event(['browser.refused'], { target: text, text }),
  event(['browser.lost'], { to: text, text }),
  event(['browser.warning'], { text }),
]);
export type NewEvent = OnePerType<z.infer<typeof NewEvent>>;

/** Splits a member that has several types into one member for each, so that any check of `type` narrows the union. */
type OnePerType<Event> = Event extends { type: infer Type }
  ? Type extends string
    ? Event & { type: Type }
    : never
  : never;

/** An event as it is stored. `flow`, `branch` and `branchName` are set if it comes from a branch, and `item` if from an item. */
export type RunEvent = NewEvent & {
  seq: number;
  time: string;
  flow?: string;
  branch?: number;
  branchName?: string;
  item?: number;
};
export type EventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;

/** What the API promises of every event, since a later release may add types and details. */
export const OpenEvent = z
  .object({ seq: z.int(), time: z.iso.datetime(), type: text, node: orNull, text: text.optional() })
  .catchall(anyJson.optional());
export type OpenEvent = z.infer<typeof OpenEvent>;

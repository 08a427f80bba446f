// What passes between a run's browser and a person who watches it or works in it.
import { z } from 'zod';
import { BrowserAction } from './actions.ts';

const point = { x: z.number().min(0).max(100_000), y: z.number().min(0).max(100_000) };
const text = z.string().max(10_000);
const distance = z.number().min(-100_000).max(100_000);

/** Points are in the page's own pixels, from the top left corner of the picture. */
export const PageInput = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.enum(['move', 'down', 'up']),
    ...point,
    button: z.enum(['left', 'right']).optional(),
    clicks: z.int().min(1).max(3).describe('2 for the second press of a double click.').optional(),
  }),
  z.strictObject({ type: z.literal('scroll'), ...point, dx: distance, dy: distance }),
  z.strictObject({ type: z.literal('key'), key: z.string().min(1).max(40).describe('Such as Enter or Shift+Tab.') }),
  z.strictObject({ type: z.literal('text'), text: text.describe('Typed or pasted where the focus is.') }),
  z.strictObject({ type: z.literal('credential'), key: z.string().max(200).describe("One of the takeover's.") }),
  z.strictObject({ type: z.literal('choose'), values: z.array(text).max(100).describe('For the open picker.') }),
  z.strictObject({ type: z.literal('dismiss') }),
  z.strictObject({ type: z.literal('dialog'), accept: z.boolean(), text: text.optional() }),
  z.strictObject({ type: z.literal('tab'), tab: z.int().min(1) }),
  z.strictObject({ type: z.literal('close_tab') }),
  z.strictObject({ type: z.literal('navigate'), url: text }),
  z.strictObject({
    type: z.literal('record'),
    checkpoint: z.string().max(100).describe('Begins a recording, or completes its newest step.'),
  }),
  z.strictObject({ type: z.literal('point'), ...point, purpose: z.enum(['read', 'wait']) }),
]);
export type PageInput = z.infer<typeof PageInput>;

/** What the browser would show outside the page, and so in no picture. The input `choose` answers it. */
export const Picker = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('select'),
    options: z.array(z.object({ value: z.string(), label: z.string(), isDisabled: z.boolean() })),
    value: z.string(),
  }),
  z.object({ kind: z.literal('field'), type: z.string().describe('Such as date or time.'), value: z.string() }),
  z.object({ kind: z.literal('files'), paths: z.array(z.string()), isMultiple: z.boolean() }),
]);
export type Picker = z.infer<typeof Picker>;

export const Screen = z.object({
  revision: z.string(),
  picture: z.string().nullable().describe('A JPEG, in base64. Whatever shows a credential is blacked out.'),
  width: z.int(),
  height: z.int(),
  tabs: z.array(z.string()).describe('The address of each tab.'),
  tab: z.int().describe('The tab in the picture, from 1.'),
  dialog: z.object({ type: z.string(), message: z.string(), text: z.string() }).nullable(),
  picker: Picker.nullable(),
  sent: z.array(z.string()).describe("The requests that could change something, and that a person's input has caused."),
  problem: z.string().nullable().describe('Why the last input did not work.'),
  newest: z
    .object({ step: z.int(), action: BrowserAction, sent: z.array(z.string()) })
    .describe('In a recording, the action that is still under way, and so is no event yet.')
    .optional(),
});
export type Screen = z.infer<typeof Screen>;

export const LiveFlow = z.object({
  flow: z.string().describe('root, or the id of a branch or a lane.'),
  kind: z.enum(['root', 'branch', 'lane']),
  index: z.int().nullable().describe("Its place among its node's branches or lanes, from 0."),
  name: z.string().optional().describe("A branch's item in brief, or the name of its first node."),
  node: z.string(),
  line: z.int().nullable().describe('The line of the item that it works on.'),
  item: z.int().nullable().describe("That item's index."),
  isPausing: z.boolean().describe('It will wait for a person before its next step.'),
});
export type LiveFlow = z.infer<typeof LiveFlow>;

export const LiveScreen = z.object({
  screen: Screen.nullable().describe('Null while the flow has no page, and for a moment after watching begins.'),
  isHeld: z.boolean().describe('A person has the mouse and the keyboard.'),
});
export type LiveScreen = z.infer<typeof LiveScreen>;

const holder = z.string().min(8).max(100).describe('Random text that tells this person from any other.');
const questionId = z.string().max(100);

export const InputBody = z.strictObject({
  questionId,
  holder,
  seq: z.int().min(1).describe('Higher in each request of a holder. A request that is repeated has no effect.'),
  inputs: z.array(PageInput).max(100).describe('With none, the request only takes the page, or keeps it.'),
  release: z.boolean().describe('Lets another person take the page at once.').optional(),
});
export type InputBody = z.infer<typeof InputBody>;

export const GiveUpBody = z.strictObject({ questionId, holder: holder.optional() });
export type GiveUpBody = z.infer<typeof GiveUpBody>;

export const PauseBody = z.strictObject({
  flow: z.string().max(80).describe('Default: root.').optional(),
  withdraw: z.boolean().describe('Takes back a request that has not taken effect yet.').optional(),
});
export type PauseBody = z.infer<typeof PauseBody>;

// What was done in the browser, recorded so that a script can be written from it.
import { z } from 'zod';
import { jsonObject } from '../core/json-format.ts';

export const Point = z.object({ x: z.number(), y: z.number() });
export type Point = z.infer<typeof Point>;

/** Two points that are this close count as the same place. */
export function isNear(a: Point | undefined, b: Point | undefined): boolean {
  return a && b ? Math.hypot(a.x - b.x, a.y - b.y) <= 8 : a === b;
}

/** The element that was acted on, by a selector that also holds in later runs, and as a Playwright locator's code. */
export const ActionTarget = z.object({
  selector: z.string(),
  locator: z.string(),
  role: z.string().nullable(),
  wasChecked: z.boolean().optional(),
  /** Where in the element, if that matters, as it does on a canvas. */
  position: Point.optional(),
  isImageMap: z.boolean().optional(),
});
export type ActionTarget = z.infer<typeof ActionTarget>;

export const BrowserAction = z.discriminatedUnion('tool', [
  z.object({ tool: z.literal('navigate'), url: z.string() }),
  ActionTarget.extend({ tool: z.literal('click') }),
  ActionTarget.extend({ tool: z.literal('double_click') }),
  ActionTarget.extend({ tool: z.literal('right_click') }),
  ActionTarget.extend({ tool: z.literal('hover') }),
  ActionTarget.extend({ tool: z.literal('drag'), onto: ActionTarget }),
  ActionTarget.extend({ tool: z.literal('fill'), text: z.string() }),
  // A field is emptied before the first key.
  ActionTarget.partial().extend({ tool: z.literal('type'), text: z.string(), isAField: z.boolean() }),
  ActionTarget.extend({ tool: z.literal('select'), values: z.array(z.string()) }),
  ActionTarget.extend({ tool: z.literal('upload'), paths: z.array(z.string()), isAField: z.boolean() }),
  ActionTarget.extend({ tool: z.literal('drop'), paths: z.array(z.string()) }),
  // The target is the page's own Print button.
  ActionTarget.partial().extend({ tool: z.literal('save_pdf'), name: z.string() }),
  ActionTarget.partial().extend({ tool: z.literal('press'), key: z.string() }),
  ActionTarget.partial().extend({ tool: z.literal('scroll'), direction: z.enum(['down', 'up', 'left', 'right']) }),
  z.object({ tool: z.literal('switch_tab'), tab: z.int() }),
  z.object({ tool: z.literal('close_tab') }),
  z.object({ tool: z.literal('answer_dialog'), accept: z.boolean(), text: z.string().nullable() }),
]);
export type BrowserAction = z.infer<typeof BrowserAction>;

/** Stands for the text of a `fill` in which a person typed a password that is not a stored credential. */
export const hiddenText = '[hidden]';

/** What followed from an action. `sent` lists the requests that could have changed something. */
export const ActionEffects = z.object({
  sent: z.array(z.string()),
  downloads: z.array(z.string()),
  openedTab: z.boolean(),
});
export type ActionEffects = z.infer<typeof ActionEffects>;

/** Where the page shows a value. `text` is what the element shows, and the value is a part of it. */
export const Reading = z.object({ locator: z.string(), text: z.string(), isAField: z.boolean() });
export type Reading = z.infer<typeof Reading>;

/** Something on the page that a person wants read, or waited for. */
export const Pointed = z.object({
  purpose: z.enum(['read', 'wait']),
  locator: z.string(),
  /** The code that leads from the page to its frame, with a dot at the end. It is empty in the main frame. */
  frame: z.string(),
  /** Its text as it is shown, and as `getByText` matches it. */
  text: z.string(),
  content: z.string(),
  reading: Reading.nullable(),
  /** The page did not show this text before the last action that sent something. */
  isNew: z.boolean(),
});
export type Pointed = z.infer<typeof Pointed>;

/** A call of one of the model's tools: a browser action with its effects, or a tool that leaves the page as it is. */
export const ToolUse = z.union([
  BrowserAction.and(ActionEffects),
  z.object({ tool: z.literal('screenshot') }),
  z.object({ tool: z.literal('search_page'), text: z.string() }),
  z.object({ tool: z.literal('show_part'), part: z.int() }),
  z.object({ tool: z.literal('wait'), text: z.string().nullable(), seconds: z.number().nullable() }),
  z.object({ tool: z.enum(['list_files', 'read_file']), path: z.string() }),
  z.object({ tool: z.literal('provide_inputs'), names: z.array(z.string()) }),
  z.object({
    tool: z.literal('take_transition'),
    to: z.string().nullable(),
    // Both are null if the values that the model hands on were too large to record.
    carries: jsonObject.nullable(),
    readings: z.record(z.string(), Reading).nullable(),
  }),
]);
export type ToolUse = z.infer<typeof ToolUse>;

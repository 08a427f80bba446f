// The ways in which the model says where to act: a ref, some text inside a ref, or a point of a screenshot.
import type { Locator } from 'playwright-core';
import { z } from 'zod';
import { within } from '../core/async.ts';
import { cutText } from '../core/text.ts';
import { locatorCode, selectorOf } from '../playwright/host/server.ts';
import type { AgentPage } from './agent-page.ts';
import type { SecretFilter } from './secret-filter.ts';
import { spotAt, type Spot } from './spots.ts';

const lookupMs = 10_000;

export const ref = z.string().describe("The element's ref in the current snapshot, such as e12");
const pixels = z.number().min(0).max(100_000).optional();

export const place = {
  ref: ref.optional(),
  text: z.string().max(500).describe('With ref: the whole text of something inside it that has no ref').optional(),
  x: pixels.describe("Instead of ref: pixels from the screenshot's left edge"),
  y: pixels.describe("Instead of ref: pixels from the screenshot's top edge"),
};
export type Place = z.output<z.ZodObject<typeof place>>;

export async function locate(agentPage: AgentPage, filter: SecretFilter, { ref, text, x, y }: Place): Promise<Spot> {
  // Some models write 0 for a number that they mean to leave out.
  if (ref ? Boolean(x) || Boolean(y) : x === undefined || y === undefined)
    throw new Error('Give either a ref, or both x and y.');
  if (!ref) return within(lookupMs, spotAt(agentPage.page, { x: x ?? 0, y: y ?? 0 }));
  if (agentPage.unlisted.has(ref)) return within(lookupMs, agentPage.unlisted.spotOf(ref));
  const element = agentPage.element(ref);
  if (!text || agentPage.snapshot.lineOf(ref)?.name === text) return spotOfRef(agentPage, ref);

  const inner = element.getByText(filter.toData(text), { exact: true }).filter({ visible: true });
  const count = await inner.count();
  if (count !== 1)
    throw new Error(
      `${count} elements inside ${ref} have just the text ${JSON.stringify(cutText(text, 100))}. Name one by a closer ref, or by its point in a screenshot.`,
    );
  const selector = await durableSelectorOf(inner, ref);
  return { element: inner, target: { selector, locator: locatorCode(selector), role: null } };
}

async function spotOfRef(agentPage: AgentPage, ref: string): Promise<Spot> {
  const element = agentPage.element(ref);
  const normal = await durableSelectorOf(element, ref);
  const { role = null, name, text = '' } = agentPage.snapshot.lineOf(ref) ?? {};
  // A label that wraps a select element includes the text of every option, so a role locator is more stable.
  const byRole =
    role === 'combobox' && name && normal.startsWith('internal:label')
      ? agentPage.page.getByRole(role, { name })
      : undefined;
  const selector = byRole && (await byRole.count()) === 1 ? selectorOf(byRole) : normal;
  const state = role === 'checkbox' || role === 'radio' ? { wasChecked: text.includes(' [checked]') } : undefined;
  return { element, target: { ...state, selector, locator: locatorCode(selector), role } };
}

function durableSelectorOf(element: Locator, ref: string): Promise<string> {
  return element.normalize().then(selectorOf, (cause: unknown) => {
    throw new Error(`The element ${ref} is no longer on the page.`, { cause });
  });
}

// What a test compares of a run: its path, its result and what it submitted.
import type { Json, JsonObject } from '../../core/json.ts';
import { isSafeMethod } from '../../network/submits.ts';
import { filterItems } from '../../runs/items/list.ts';
import { readRecord } from '../../runs/lifecycle/record.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { isOfLanes, rootPlace, withoutLane, type Places } from '../places.ts';
import { withoutCsrfTokens } from './changing.ts';
import type { Outcome, Submission } from './format.ts';

const collator = new Intl.Collator('en', { numeric: true });
const byPlace = (a: string, b: string): number =>
  Number(b === rootPlace) - Number(a === rootPlace) || collator.compare(a, b);

export async function pathAndResultOf(store: RunStore, places: Places): Promise<Omit<Outcome, 'submitted'>> {
  const steps = new Map<string, string[]>();
  const captures = new Set<string | undefined>(['downloads/trace.zip']);
  for await (const event of store.events.after(0)) {
    if (event.type !== 'step.completed' && event.type !== 'step.failed') continue;
    const place = withoutLane(places.of(event.flow, event.item));
    const step = event.error ? `${event.node} (${event.error.name})` : event.node;
    const earlier = steps.get(place) ?? [];
    if (!isOfLanes(place) || !earlier.includes(step)) earlier.push(step);
    steps.set(place, earlier);
    captures.add(event.error?.screenshot).add(event.error?.snapshot);
  }
  const path = [...steps]
    .sort(([a], [b]) => byPlace(a, b))
    .map(([place, nodes]) => [place, (isOfLanes(place) ? nodes.sort() : nodes).join(' → ')] as const);

  const { status, outcome, reason, result, response, files } = await readRecord(store);
  const items: Json[] = [];
  for await (const [, item] of filterItems(store, {})) {
    // Other reasons quote an error or another run, and the path has the error's name.
    const why = item?.status === 'rejected' && { reason: item.reason };
    if (item) items.push({ line: item.line, status: item.status, ...why, result: item.result });
  }
  const downloads = files.map((file) => file.path).filter((name) => !captures.has(`downloads/${name}`));
  const ending: JsonObject = { status, outcome, reason, result, response, items, downloads: downloads.sort() };
  return { path: Object.fromEntries(path), result: ending };
}

export function submissionsIn(requests: Submission[]): Submission[] {
  const ofLanes = new Set<string>();
  return requests
    .filter(({ method }) => !isSafeMethod(method))
    .map(({ place, method, url, fields }) => withoutCsrfTokens({ place: withoutLane(place), method, url, fields }))
    .filter((each) => !isOfLanes(each.place) || ofLanes.size < ofLanes.add(JSON.stringify(each)).size)
    .sort((a, b) => byPlace(a.place, b.place));
}

export function isIgnored(ignore: string[], { url }: { url: string }): boolean {
  return ignore.some((start) => url.startsWith(start));
}

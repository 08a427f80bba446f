// What a model's step adds to the events, so that a script can be written from them.
import type { Workplace } from '../../agent/loop.ts';
import { findReadings } from '../../agent/readings.ts';
import { jsonBytes, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { editionOf } from '../../workflow/edit/edition.ts';
import type { BrowserNode } from '../../workflow/model/graph.ts';
import type { Flow } from '../step/flow.ts';
import type { Variable } from '../scripts/handoff.ts';
import type { Occasion } from './briefing.ts';

/** The data that the model is shown, with the node that each value came from, or null for a run's input. */
export function startOf(flow: Flow, node: BrowserNode, { why, data, args = {} }: Occasion): JsonObject {
  const mentioned = new Set(node.instructions?.match(/(?<=\.)[^\s.()}]+/g));
  const shown = {
    ...Object.fromEntries(Object.entries(data.variables).filter(([name]) => mentioned.has(name))),
    ...args,
  };
  const sources = Object.keys(shown).map(
    (name) => [name, data.outputs.findLast((output) => output.name === name)?.node ?? null] as const,
  );
  return { why, ...editionOf(flow.bundle, node), data: ifSmall(shown), sources: Object.fromEntries(sources) };
}

/** What the model hands on, and where the page shows it. */
export async function endOf(variables: Variable[], place: Workplace): Promise<JsonObject> {
  await place.surface.look();
  place.onPage();
  const carries = ifSmall(Object.fromEntries(variables.map(({ name, value }) => [name, value])));
  return { carries, readings: carries && (await findReadings(place.surface.page, carries)) };
}

function ifSmall(values: JsonObject): JsonObject | null {
  return jsonBytes(values) <= limits.recordedDataBytes ? values : null;
}

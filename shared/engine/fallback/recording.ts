// What a model's step adds to the events, so that a script can be written from them.
import type { AgentSetup } from '../../agent/loop.ts';
import { findReadings } from '../../agent/readings.ts';
import type { ToolUse } from '../../contract/actions.ts';
import type { NewEvent } from '../../contract/events.ts';
import { jsonBytes, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { nodeHashes } from '../../workflow/edit/node-hashes.ts';
import type { BrowserNode } from '../../workflow/model/graph.ts';
import type { PageContext } from '../context.ts';
import type { Variable } from '../scripts/handoff.ts';
import type { ModelTask } from './briefing.ts';

type RecordedStart = Omit<Extract<NewEvent, { scriptHash: string }>, 'type' | 'node' | 'model'>;
type RecordedHandoff = Omit<Extract<ToolUse, { tool: 'take_transition' }>, 'tool' | 'to'>;

/** The data that the model is shown, with the node that each value came from, or null for a run's input. */
export function recordStart(
  context: PageContext,
  node: BrowserNode,
  { why, data, args = {} }: ModelTask,
): RecordedStart {
  const mentioned = new Set(node.instructions?.match(/(?<=\.)[^\s.()}]+/g));
  const shown = {
    ...Object.fromEntries(Object.entries(data.variables).filter(([name]) => mentioned.has(name))),
    ...args,
  };
  const sources = Object.keys(shown).map(
    (name) => [name, data.outputs.findLast((output) => output.name === name)?.node ?? null] as const,
  );
  return { why, ...nodeHashes(context.bundle, node), data: ifSmall(shown), sources: Object.fromEntries(sources) };
}

/** What the model hands on, and where the page shows it. */
export async function recordHandoff(variables: Variable[], agent: AgentSetup): Promise<RecordedHandoff> {
  await agent.agentPage.look();
  agent.onPage();
  const carries = ifSmall(Object.fromEntries(variables.map(({ name, value }) => [name, value])));
  return { carries, readings: carries && (await findReadings(agent.agentPage.page, carries)) };
}

export function ifSmall(values: JsonObject): JsonObject | null {
  return jsonBytes(values) <= limits.recordedDataBytes ? values : null;
}

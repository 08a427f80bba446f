import { own, type Json, type JsonObject } from '../../../core/json.ts';
import type { AgentEntry, Draft } from '../../../storage/agent-entries.ts';
import { AgentCalls } from '../../../system/agent-calls.ts';
import { parsePath, withValueAt } from '../../../workflow/expressions/data-paths.ts';
import type { LlmNode } from '../../../workflow/model/graph.ts';
import type { ModelContext } from '../../context.ts';
import { withVariables } from '../../scripts/return-value.ts';
import type { FlowData } from '../../state/flow-data.ts';
import { enclosingExchanges, withArgs } from './exchange.ts';

export interface Answer {
  text: string;
  value: Json;
}

/** The labels of a response. */
export type Respondent = Pick<AgentEntry, 'agentID' | 'sessionID' | 'requestID' | 'channel'> & { agentName?: string };

/** Puts the answer in the variables, the dictionary and the agent's responses. */
export async function writesFor(
  context: ModelContext,
  { saveAs, schema, tools }: LlmNode,
  { text, value }: Answer,
  respondent: Respondent,
): Promise<{ data: FlowData; agentWrites: Draft[] }> {
  const isForATool = own(context.data.dictionary, '__callContext') === 'tool';
  const paths = [...(isForATool ? [['result']] : []), ...(saveAs ? [parsePath(saveAs)] : [])];
  const dictionary = paths.reduce<Json>(
    (root, keys) => withValueAt(root, keys, value),
    context.data.dictionary,
  ) as JsonObject;
  const data = withVariables(
    context,
    context.data,
    [{ name: 'output', value, hasFields: schema !== undefined }],
    paths.length > 0 ? dictionary : undefined,
  );
  // The node's own calls have replaced the arguments of the tool that it is part of.
  const [outer] = tools.length > 0 ? await enclosingExchanges(context) : [];
  return {
    data: outer?.call ? withArgs(context, data, outer.call) : data,
    agentWrites: isForATool ? [] : responseOf(context, respondent, text),
  };
}

export function responseOf(context: ModelContext, { channel, agentName, ...ids }: Respondent, text: string): Draft[] {
  const agents = new AgentCalls(context.agents, ids);
  const response = { ...ids, response: text, ...(channel && { channel }), ...(agentName && { agentName }) };
  agents.write('response', context.secrets.mask(response));
  return agents.drafts;
}

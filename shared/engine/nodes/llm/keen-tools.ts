// Keen's protocol for tools: the block that a model writes, and what the tool's scripts are told of it.
import type { JsonObject } from '../../../core/json.ts';
import { asText } from '../../../workflow/expressions/templates.ts';
import type { ScriptContext, StepContext } from '../../context.ts';
import { enclosingExchanges } from './exchange.ts';

type Context = StepContext & Pick<ScriptContext, 'flowContext'>;

const [opener, closer] = ['<SYSTEM CALL>', '</SYSTEM CALL>'];

/** The fields of the first block that has any. Undefined if the text has no whole block. */
export function systemCallIn(text: string): Record<string, string> | undefined {
  const blocks = text
    .split(closer)
    .slice(0, -1)
    .filter((piece) => piece.includes(opener))
    .map((piece) => piece.slice(piece.indexOf(opener) + opener.length).split(/!\*(\w+)\s/));
  if (blocks.length === 0) return undefined;
  const [, ...pieces] = blocks.find(({ length }) => length > 1) ?? [];
  return Object.fromEntries(pieces.flatMap((key, at) => (at % 2 ? [] : [[key, pieces[at + 1]?.trim() ?? '']])));
}

/** In Keen, each branch and each call of a tool has a session id of its own. That keeps their prompts apart. */
export async function sessionIdOf(context: Context): Promise<string> {
  const [tool] = await enclosingExchanges(context);
  const { flowId, parentFlowId, sessionId } = context.flowContext;
  return tool?.call?.id ?? (parentFlowId === undefined ? sessionId : `${sessionId}/${flowId}`);
}

/** The global `toolOptions`, for a script on a tool's path. */
export async function toolOptionsOf(context: Context): Promise<JsonObject | undefined> {
  const [exchange] = await enclosingExchanges(context);
  if (!exchange?.call || !exchange.keen) return undefined;
  const { call, keen, rounds } = exchange;
  const projectTool = context.workflow.keen?.tools.get(call.tool) ?? {};
  const prompt = asText(rounds.at(-1)?.message.content as string);
  return {
    toolContext: { agentId: keen.agent, options: call.args, prompt, path: projectTool.entry ?? null, projectTool },
    agentNode: { flowContext: { sessionId: keen.sessionId } },
  };
}

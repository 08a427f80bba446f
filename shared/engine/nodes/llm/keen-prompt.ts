// What a Keen agent is sent: its prompts, its conversation so far, and the message. The figures are Keen's.
import type { Prompt, Sampling } from '../../../agent/model.ts';
import type { Turn } from '../../../storage/chats.ts';
import type { Exchange } from '../../../storage/llm-exchange.ts';
import { asText, expandText } from '../../../workflow/expressions/templates.ts';
import type { LlmNode } from '../../../workflow/model/graph.ts';
import type { KeenAgent } from '../../../workflow/model/keen.ts';
import type { KeenContext } from '../../context.ts';
import { messagesOf } from './exchange.ts';
import { checkSize, fromLines, type Line } from './prompt.ts';

export type KeenNode = LlmNode & { keen: KeenAgent };
export type KeenExchange = Exchange & Required<Pick<Exchange, 'keen'>>;
type Words = Pick<Turn, 'prompt' | 'response'>;

const rememberedTurns = 50;
/** A summary is due after this much, and takes in this much at a time. */
export const portion = { turns: 20, tokens: 50_000 };
/** With no summarizer Keen sets no limit. This one keeps a long conversation within the size of a prompt. */
const mostTokens = 150_000;
export const bytesPerToken = 4;
const messageMark = '{{input}}';

export interface History {
  summary: string | undefined;
  /** Oldest first. */
  turns: Turn[];
  unsummarized: Turn[];
}

/** An estimate, because a provider counts only whole prompts. */
export function tokensOf({ prompt, response }: Words): number {
  return Math.ceil(Buffer.byteLength(prompt + response) / bytesPerToken);
}

/** The first of `turns`, as many as fit in `tokens`. */
export function fitting(turns: Turn[], tokens: number): Turn[] {
  let total = 0;
  return turns.filter((turn) => (total += tokensOf(turn)) <= tokens);
}

export function isSummaryDue(turns: Words[]): boolean {
  return turns.length >= portion.turns || turns.reduce((sum, turn) => sum + tokensOf(turn), 0) >= portion.tokens;
}

export async function historyOf({ agents }: KeenContext, { keen }: KeenNode, exchange: KeenExchange): Promise<History> {
  if (!keen.keepsHistory) return { summary: undefined, turns: [], unsummarized: [] };
  const chat = agents.chat(exchange.keen.chat);
  const isSummarized = keen.summary !== undefined;
  const [newest, summary] = await Promise.all([
    chat.newestTurns(rememberedTurns),
    isSummarized ? chat.summary() : undefined,
  ]);
  return {
    summary: summary?.text,
    turns: fitting(newest, isSummarized ? portion.tokens : mostTokens).toReversed(),
    unsummarized: newest.filter(({ order }) => order > (summary?.upTo ?? '')),
  };
}

/** `question` is the user's message in the prompt, if it has one. */
export async function promptOf(
  context: KeenContext,
  node: KeenNode,
  exchange: KeenExchange,
  { summary, turns }: History,
): Promise<{ prompt: Prompt; question: string | undefined }> {
  const { keepsHistory } = node.keen;
  const quotesMessage = node.prompts.some(({ content }) => content.includes(messageMark));
  const message = await messageOf(context, exchange, quotesMessage);
  const lines = await linesOf(context, node, message);
  const isQuotedByUser = node.prompts.some(({ role, content }) => role === 'user' && content.includes(messageMark));
  // The node's own last line stands for the message if there is none, or if a line has it already.
  const last = (message === undefined || isQuotedByUser) && lines.at(-1)?.role === 'user' ? lines.pop() : undefined;
  const question = last?.content ?? message;
  // An agent with no history sees only the newest reply of a tool, in place of the message.
  const newest = keepsHistory ? question : (exchange.rounds.at(-1)?.results[0] ?? question);
  if (last && newest !== question) lines.push(last);

  if (summary !== undefined)
    lines.push({ role: 'system', content: `Summary of the earlier conversation:\n${summary}` });
  for (const { prompt, response } of newest === undefined ? [] : turns)
    lines.push({ role: 'user', content: prompt }, { role: 'assistant', content: response });
  lines.push({ role: 'user', content: newest ?? '' });
  const { system, messages } = fromLines(context, lines, exchange.keen.agent);
  const all = [...messages, ...(keepsHistory ? messagesOf(exchange) : [])];
  return { prompt: checkSize({ system, messages: all, tools: [], stableUpTo: [] }), question };
}

async function messageOf(
  { agents, request }: KeenContext,
  { question }: Exchange,
  isQuoted: boolean,
): Promise<string | undefined> {
  const entry = question ?? (isQuoted ? (await agents.newestRootPrompt(request.rootAgent ?? ''))?.entry : undefined);
  return entry && asText(entry.prompt);
}

/** The node's own prompts. The message goes in last, so that nothing in it is expanded. */
export async function linesOf({ scopesFor }: KeenContext, { prompts }: LlmNode, message = ''): Promise<Line[]> {
  const scopes = await scopesFor(prompts);
  return prompts.map(({ role, content }) => {
    const pieces = content.split(messageMark).map((piece) => expandText(piece, scopes));
    return { role, content: pieces.join(message) };
  });
}

/** A level of reasoning suits one model, so it is not sent to the default model that stands in for it. */
export function samplingOf({ temperature, maxOutputTokens, keen }: KeenNode, isOwnModel: boolean): Sampling {
  return { temperature, maxOutputTokens, topP: keen.topP, reasoning: isOwnModel ? keen.reasoning : undefined };
}

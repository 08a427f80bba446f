// Keen's summarizer. It folds a conversation's newest turns into its summary, and never stops the flow.
import { ModelError, type CallModel } from '../../../agent/model.ts';
import { Stop } from '../../../core/errors.ts';
import type { Draft } from '../../../storage/agent-entries.ts';
import { summaryDraftOf, type Turn } from '../../../storage/chats.ts';
import type { KeenContext } from '../../context.ts';
import { modelTimeLimit } from '../../fallback/model-step.ts';
import { follow, stepErrorOf, type NodeResult } from '../../state/node-result.ts';
import { handedExchange } from './exchange.ts';
import {
  bytesPerToken,
  fitting,
  isSummaryDue,
  linesOf,
  portion,
  samplingOf,
  tokensOf,
  type KeenNode,
} from './keen-prompt.ts';
import { checkSize, fromLines } from './prompt.ts';

const [portionsInAStep, summaryTokens, stepMs] = [3, 1500, 60_000];
/** A turn that is larger than a portion keeps this much of its start and of its end. */
const keptBytes = 20_000 * bytesPerToken;

export async function runKeenSummarizer(context: KeenContext, node: KeenNode): Promise<NodeResult> {
  const { models, request, secrets } = context;
  const handed = await handedExchange(context);
  // No agent has sent the flow here, as after `resume --from`.
  if (!handed?.keen) return follow(node.next);
  const { agent, chat: chatId } = handed.keen;
  const chat = context.agents.chat(chatId);
  let summary = await chat.summary();
  let turns = await chat.turnsAfter(summary?.upTo ?? '', portionsInAStep * portion.turns);
  const agentWrites: Draft[] = [];
  using limit = modelTimeLimit(context.clock, stepMs);
  const signal = AbortSignal.any([context.signal, limit.signal]);
  try {
    const model = models.nameFor(node);
    if (!model) throw new ModelError('The summarizer has no model. Give it one under models in stepwright.yaml.');
    const callModel = await models.connect(model);
    const sampling = {
      ...samplingOf(node, model === node.keen.model || model === node.model),
      maxOutputTokens: Math.min(node.maxOutputTokens ?? summaryTokens, summaryTokens),
    };
    const call: CallModel = (prompt, aborted) => callModel({ ...prompt, sampling }, aborted);
    while (agentWrites.length < portionsInAStep && isSummaryDue(turns)) {
      const taken = turns.slice(0, fitting(turns.slice(0, portion.turns), portion.tokens).length || 1);
      const text = await summarize(context, node, summary?.text, taken, call, signal);
      summary = { text: secrets.mask(text), upTo: taken.at(-1)?.order ?? '' };
      agentWrites.push(summaryDraftOf(chatId, { ...request.session, agentID: agent }, summary));
      turns = turns.slice(taken.length);
    }
    return { ...follow(node.next), agentWrites };
  } catch (thrown) {
    if (thrown instanceof Stop) throw thrown;
    const error = stepErrorOf(context, node, thrown);
    const text = `The conversation of "${agent}" was not summarized, and keeps its last summary. ${error.message}`;
    context.events.emit({ type: 'log.warning', node: node.key, text });
    const route = node.error.length > 0 ? { ...follow(node.error, 'error'), handed } : follow(node.next);
    return { ...route, error, agentWrites };
  }
}

async function summarize(
  context: KeenContext,
  node: KeenNode,
  previous: string | undefined,
  turns: Turn[],
  callModel: CallModel,
  signal: AbortSignal,
): Promise<string> {
  // Projects' prompts refer to these labels, so they are Keen's.
  const content = [
    `[Previous summary]\n${previous ?? '(none)'}`,
    `[Conversation, oldest first]\n${turns.map(textOf).join('\n')}`,
    'Give the new summary and nothing else, in at most 1200 tokens.',
  ].join('\n\n');
  const lines = [...(await linesOf(context, node)), { role: 'user' as const, content }];
  const prompt = checkSize({ ...fromLines(context, lines, node.agent), tools: [], stableUpTo: [] });
  const { text, end } = await callModel(prompt, signal);
  if (end === 'cut off') throw new ModelError('The summary was cut off. Use a model that does not reason at length.');
  if (text.trim() === '') throw new ModelError("The summary was empty. Check the summarizer's prompt.");
  return text;
}

function textOf(turn: Turn): string {
  const text = `User: ${turn.prompt}\nAgent: ${turn.response}`;
  if (tokensOf(turn) <= portion.tokens) return text;
  const bytes = Buffer.from(text);
  return `${bytes.toString('utf8', 0, keptBytes)}\n…\n${bytes.toString('utf8', bytes.length - keptBytes)}`;
}

// The agent loop: it shows the model the page and runs the model's tool calls, until the task ends.
import { stripVTControlCharacters } from 'node:util';
import { asError, Stop } from '../core/errors.ts';
import { limits } from '../core/limits.ts';
import { cutText } from '../core/text.ts';
import { digest } from '../storage/table.ts';
import { describeDownload, type AgentPage } from './agent-page.ts';
import { Conversation } from './conversation.ts';
import { ModelError, RejectedPrompt, type CallModel, type ModelReply, type ToolCall } from './model.ts';
import { fenced, systemPrompt } from './prompts.ts';
import type { SecretFilter } from './secret-filter.ts';
import type { Tool, ToolResult } from './tool.ts';

export interface AgentTask<End> {
  task: string;
  tools: Tool<End>[];
  maxTurns: number;
  /** This is sent to the model when it replies without calling a tool. */
  reminder: string;
  /** This is called after each turn that did not end the task. If it returns a value, the task ends with that. */
  checkFinished?: () => Promise<End | undefined>;
}

export interface AgentSetup {
  callModel: CallModel;
  agentPage: AgentPage;
  secretFilter: SecretFilter;
  signal: AbortSignal;
  onAction(tool: string, result: ToolResult<unknown>): void;
  /** This is called after each new snapshot of the page. */
  onPage(): void;
}

/** The result of one tool call as the loop uses it. It has no `action`, because a skipped call has none. */
type Reply<End> = Pick<ToolResult<End>, 'text' | 'hasFailed' | 'end' | 'png'>;

export async function runTurns<End>(agentTask: AgentTask<End>, agent: AgentSetup): Promise<End> {
  const { callModel, agentPage, secretFilter, signal } = agent;
  const conversation = new Conversation(systemPrompt, secretFilter.toModel(agentTask.task), agentTask.tools);
  const seen = new Set<string>();
  let results: Reply<End>[] = [];

  for (let turn = 1, stalledTurns = 0; turn <= agentTask.maxTurns; turn++) {
    const page = secretFilter.toModel(await describePage(agentPage));
    agent.onPage();
    const png = results.findLast((result) => result.png)?.png;
    const reply = await callModel(conversation.promptWith(page, png), signal).catch((error: unknown) => {
      // Some models take no images, and each provider limits their size, so the call is repeated without the image.
      if (!png || !(error instanceof RejectedPrompt)) throw error;
      const note = 'The picture cannot be shown to you. Go by the snapshot.';
      return callModel(conversation.promptWith(`${note}\n\n${page}`), signal);
    });
    results = await perform(reply, agentTask, agent);
    const end = results.find((result) => result.end)?.end ?? (await agentTask.checkFinished?.());
    if (end !== undefined) return end;
    // A slow download begins after the action that asked for it, so it is reported with the turn's last result.
    const late = (await agentPage.takeDownloads()).map(describeDownload);
    const texts = results.map(({ text }, index) => (index === results.length - 1 ? [text, ...late].join('\n') : text));
    conversation.add(
      reply,
      texts.map((text) => secretFilter.toModel(text)),
    );

    const attempt = digest(JSON.stringify([page, reply.calls.map(({ name, input }) => [name, input])]));
    const isRepeat = seen.has(attempt) && !reply.calls.some(({ name }) => name === 'wait');
    const failure = results.find(({ hasFailed }) => hasFailed);
    seen.add(attempt);
    stalledTurns = isRepeat || failure === results[0] ? stalledTurns + 1 : 0;
    if (stalledTurns === limits.fruitlessTurns) {
      const last =
        reply.calls.length === 0
          ? `It called no tool, and said: ${reply.text}`
          : (failure?.text ?? 'It repeated itself on a page that had not changed.');
      throw new ModelError(
        `The model made no progress in ${stalledTurns} turns in a row. Make the instructions clearer, or choose another model. The last turn: ${cutText(last, 1000)}`,
      );
    }
  }
  const failure = results.find(({ hasFailed }) => hasFailed);
  const last = failure ? ` The last turn: ${cutText(failure.text, 1000)}` : '';
  throw new ModelError(
    `The model has used its ${agentTask.maxTurns} turns and has not finished. Split the node, or raise maxTurns.${last}`,
  );
}

/** Runs the calls in order. Calls after a failure are skipped, because they assumed that it would succeed. */
async function perform<End>(
  { calls, end }: ModelReply,
  { tools, reminder }: AgentTask<End>,
  agent: AgentSetup,
): Promise<Reply<End>[]> {
  if (calls.length === 0) return [{ text: reminder, hasFailed: true }];
  // A call whose arguments were truncated can still look valid, so none is run.
  if (end === 'cut off')
    return calls.map(() => ({
      text: 'Not done: your reply was cut off at its limit. Make it shorter.',
      hasFailed: true,
    }));
  const results: Reply<End>[] = [];
  for (const call of calls) {
    const isOver =
      results.length >= limits.callsInATurn ||
      results.some(({ hasFailed, end }) => hasFailed === true || end !== undefined);
    if (isOver) results.push({ text: 'Not done. Call it again if it is still needed.' });
    else {
      const result = await performOne(call, tools, agent.signal);
      agent.onAction(call.name, result);
      results.push(result);
    }
  }
  return results;
}

async function performOne<End>(
  { name, input }: ToolCall,
  tools: Tool<End>[],
  signal: AbortSignal,
): Promise<ToolResult<End>> {
  signal.throwIfAborted();
  try {
    const tool = tools.find((each) => each.name === name);
    if (!tool)
      throw new Error(
        `There is no tool "${cutText(name, 100)}". Use one of: ${tools.map((each) => each.name).join(', ')}.`,
      );
    return await tool.run(input);
  } catch (thrown) {
    if (thrown instanceof Stop || thrown instanceof ModelError) throw thrown;
    return { text: `Failed: ${stripVTControlCharacters(asError(thrown).message)}`, hasFailed: true };
  }
}

async function describePage(agentPage: AgentPage): Promise<string> {
  const { text } = await agentPage.refreshSnapshot();
  const { dialog, page, tabs } = agentPage;
  const addresses = tabs.map(
    (tab, index) => `${index + 1}. ${cutText(tab.url(), 2000)}${tab === page ? ' (current)' : ''}`,
  );
  return [
    '# The current page',
    tabs.length > 1 ? `Tabs:\n${addresses.join('\n')}` : `Address: ${cutText(page.url(), 2000)}`,
    dialog
      ? `A dialog of the type ${dialog.type()} is open. It says: ${JSON.stringify(cutText(dialog.message(), 2000))}`
      : fenced(text || '(blank)'),
  ].join('\n');
}

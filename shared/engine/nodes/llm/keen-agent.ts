// Keen's agent node. It remembers its conversation, and calls a tool by writing a block of text.
import type { CallModel } from '../../../agent/model.ts';
import type { StepError } from '../../../contract/run.ts';
import { Stop } from '../../../core/errors.ts';
import type { Draft } from '../../../storage/agent-entries.ts';
import { chatIdOf, turnDraftOf } from '../../../storage/chats.ts';
import type { Exchange } from '../../../storage/llm-exchange.ts';
import { asText, expandText } from '../../../workflow/expressions/templates.ts';
import { nodeOf } from '../../../workflow/model/graph.ts';
import type { KeenContext } from '../../context.ts';
import { modelTimeLimit } from '../../fallback/model-step.ts';
import { failFlow, follow, stepErrorOf, takeErrorEdge, type NodeResult } from '../../state/node-result.ts';
import { responseOf, writesFor, type Respondent } from './answer.ts';
import { askAgain, callTool, checkTurns, handedExchange, refusalOf, withResult, withRound } from './exchange.ts';
import { historyOf, isSummaryDue, promptOf, samplingOf, type KeenExchange, type KeenNode } from './keen-prompt.ts';
import { sessionIdOf, systemCallIn } from './keen-tools.ts';

/** One step's view of the exchange. `respondent` labels the answer. */
interface Visit {
  exchange: KeenExchange;
  respondent: Respondent;
}

export async function runKeenAgent(context: KeenContext, node: KeenNode): Promise<NodeResult> {
  const { models } = context;
  const visit = await open(context, node);
  const model = models.nameFor(node);
  if (!model) {
    const { error } = models.unavailable(node, 'it is an agent', 'Give it one under models in stepwright.yaml');
    return withoutModel(context, node, visit, error);
  }
  let callModel: CallModel | undefined;
  try {
    callModel = await models.connect(model);
    return await ask(context, node, visit, callModel, model === node.keen.model || model === node.model);
  } catch (thrown) {
    if (thrown instanceof Stop) throw thrown;
    const error = stepErrorOf(context, node, thrown);
    return callModel ? afterFailure(context, node, visit, error) : withoutModel(context, node, visit, error);
  }
}

async function open(context: KeenContext, node: KeenNode): Promise<Visit> {
  const { request, workflow, secrets } = context;
  const { keen } = node;
  const [handed, scopes] = await Promise.all([
    handedExchange(context),
    context.scopesFor([keen.sessionId, keen.requestId, keen.agentName ?? '']),
  ]);
  const agent = agentOf(context, node);
  const slot = expandText(keen.sessionId, scopes);
  const sessionId = secrets.mask(slot || (await sessionIdOf(context)));
  const newest = await context.agents.newestRootPrompt(agent, sessionId);
  const chat = chatIdOf(workflow.id, slot || request.session.sessionID, agent);

  let exchange: Exchange = handed ?? { node: node.key, question: newest?.entry, rounds: [], barred: [] };
  // A tool replies with a new root prompt on its caller's session.
  const reply = newest?.key !== handed?.keen?.lastPrompt && newest?.entry.sessionID === sessionId && newest.entry;
  if (exchange.call) exchange = withResult(exchange, (reply && asText(reply.prompt)) || 'No tool response');
  if (reply && ['files', 'filePaths', 'images'].some((field) => [reply[field] ?? []].flat().length > 0)) {
    const text = 'The prompt has files or images. They are not sent to the model. Put their text in the prompt.';
    context.events.emit({ type: 'log.warning', node: node.key, text });
  }
  return {
    exchange: { ...exchange, keen: { agent, sessionId, chat, lastPrompt: newest?.key } },
    respondent: {
      agentID: agent,
      agentName: expandText(keen.agentName ?? '', scopes),
      sessionID: sessionId,
      requestID: expandText(keen.requestId, scopes) || (newest?.entry ?? request.session).requestID,
      channel: newest?.entry.channel,
    },
  };
}

function agentOf({ request }: KeenContext, { agent, keen }: Pick<KeenNode, 'agent' | 'keen'>): string {
  return keen.isRootAgent ? (request.rootAgent ?? agent) : agent;
}

async function ask(
  context: KeenContext,
  node: KeenNode,
  { exchange, respondent }: Visit,
  callModel: CallModel,
  isOwnModel: boolean,
): Promise<NodeResult> {
  checkTurns(context, node, exchange);
  const history = await historyOf(context, node, exchange);
  const { prompt, question } = await promptOf(context, node, exchange, history);
  using limit = modelTimeLimit(context.clock, node.timeoutMs);
  const signal = AbortSignal.any([context.signal, limit.signal]);
  const { text, end } = await callModel({ ...prompt, sampling: samplingOf(node, isOwnModel) }, signal);
  if (end === 'cut off') {
    const warning = 'The answer was cut off at its limit, and is used as it is. Raise maxTokens on this node.';
    context.events.emit({ type: 'log.warning', node: node.key, text: warning });
  }
  const fields = node.keen.usesTools ? systemCallIn(context.secrets.mask(text)) : undefined;
  if (fields) return await perform(context, node, exchange, text, fields);

  const { data, agentWrites } = await writesFor(context, node, { text, value: text }, respondent);
  if (!node.keen.keepsHistory || question === undefined) return { ...follow(node.next), data, agentWrites };
  const turn = context.secrets.mask({ prompt: question, response: text });
  const writes: Draft[] = [...agentWrites, turnDraftOf(exchange.keen.chat, respondent, turn)];
  const { summary } = node.keen;
  if (summary === undefined || !isSummaryDue([...history.unsummarized, turn]))
    return { ...follow(node.next), data, agentWrites: writes };
  return { ...follow([summary], 'summary'), data, agentWrites: writes, handed: { ...exchange, rounds: [] } };
}

async function perform(
  context: KeenContext,
  node: KeenNode,
  before: Exchange,
  text: string,
  fields: Record<string, string>,
): Promise<NodeResult> {
  const exchange = withRound(context, before, {
    message: { role: 'assistant', content: text },
    calls: [],
    results: [],
  });
  const tool = node.tools.find(({ name }) => name === fields.tool);
  const refusal = tool && refusalOf(exchange, tool.name);
  if (tool && !refusal) return callTool(context, exchange, tool, fields);
  // A project's prompts may tell the model what these two mean, so they are in Keen's words.
  const mistake =
    Object.keys(fields).length > 0 ? 'The requested tool does not exist.' : 'Could not parse the SYSTEM CALL block.';
  return askAgain(context, withResult(exchange, refusal ?? mistake));
}

/** The error becomes the agent's answer. With no `error` edge, the flow goes on as after any other answer. */
function afterFailure(context: KeenContext, node: KeenNode, visit: Visit, error: StepError): NodeResult {
  const agentWrites = responseOf(context, visit.respondent, error.message);
  if (node.error.length > 0) {
    const handed = fallbackOf(context, node) === agentOf(context, node) ? visit.exchange : undefined;
    return { ...takeErrorEdge(context.data, node, error), agentWrites, handed };
  }
  return node.next.length > 0 ? { ...follow(node.next), error, agentWrites } : failFlow('model_error', error);
}

/** A missing model or key is the operator's to mend, so only another model can stand in. */
function withoutModel(context: KeenContext, node: KeenNode, visit: Visit, error: StepError): NodeResult {
  const isCovered = fallbackOf(context, node) === agentOf(context, node);
  return isCovered ? afterFailure(context, node, visit, error) : failFlow('model_unavailable', error);
}

/** The agent of the node that the `error` edge leads to, if that is an agent node. */
function fallbackOf(context: KeenContext, { error: [key, ...others] }: KeenNode): string | undefined {
  const next = key === undefined || others.length > 0 ? undefined : nodeOf(context.workflow, key);
  return next?.type === 'llm' && next.keen ? agentOf(context, { agent: next.agent, keen: next.keen }) : undefined;
}

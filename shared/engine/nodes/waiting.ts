// `wait` and `ask`. Each is run twice: first it returns a pause, and when that is over it finishes.
import { randomBytes } from 'node:crypto';
import { formatDuration, waitMsOf } from '../../core/duration.ts';
import { StepwrightError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { digest } from '../../storage/table.ts';
import { asText, expand, expandName, expandText } from '../../workflow/expressions/templates.ts';
import type { AskNode, WaitNode } from '../../workflow/model/graph.ts';
import type { AskContext, StepContext } from '../context.ts';
import { failNode, follow, stepErrorOf, type NodePause, type NodeResult } from '../state/node-result.ts';

export async function runWaitNode(context: StepContext, node: WaitNode): Promise<NodeResult | NodePause> {
  if (context.state.pause) return follow(node.next);
  const since = context.clock.now();
  const until = since + waitMsOf(expand(node.for, await context.scopesFor(node.for)));
  return { kind: 'pause', pause: { since, until } };
}

export async function runAskNode(context: AskContext, node: AskNode): Promise<NodeResult | NodePause> {
  const [{ secrets, data }, { pause }] = [context, context.state];
  if (!pause || !('until' in pause) || !pause.question) return ask(context, node);

  const answer = await context.closeQuestion(pause.question.id);
  if (answer === undefined) {
    const message = `Nobody answered within ${formatDuration(node.answerTimeoutMs)}. Answer sooner, or raise the node's timeout.`;
    return failNode(node, stepErrorOf(context, node, new StepwrightError('NoAnswer', message)), 'no_answer', data);
  }
  const value = node.secret ? await context.keepSecretAnswer(pause.question.id, asText(answer)) : secrets.mask(answer);
  return { ...follow(node.next), data: data.with([{ node: node.key, name: 'answer', value }]).checkLimits() };
}

async function ask({ secrets, values, clock, scopesFor }: StepContext, node: AskNode): Promise<NodePause> {
  const text = cutText(secrets.mask(expandText(node.question, await scopesFor(node.question))), limits.errorTextBytes);
  const question = {
    id: randomBytes(6).toString('hex'),
    wording: await values.write({ text, schema: node.schema ?? null, secret: node.secret }),
    key: node.answerKey && digest(expandName('key', node.answerKey, await scopesFor(node.answerKey))),
  };
  const since = clock.now();
  return { kind: 'pause', pause: { since, until: since + node.answerTimeoutMs, question } };
}

// `wait` and `ask`. Each is run twice: first it returns a pause, and when that is over it finishes.
import { randomBytes } from 'node:crypto';
import { formatDuration, waitMsOf } from '../../core/duration.ts';
import { StepwrightError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { Waiting } from '../../storage/flow-items.ts';
import type { Question } from '../../storage/questions.ts';
import { digest } from '../../storage/table.ts';
import { asText, expand, expandName, expandText } from '../../workflow/expressions/templates.ts';
import { nodeOf, reachableFrom, type AskNode, type WaitNode } from '../../workflow/model/graph.ts';
import { reachedByRecovery } from '../../workflow/model/recovery.ts';
import { pictureOf } from '../browser/question-picture.ts';
import type { AskContext } from '../context.ts';
import { baseTakeover } from '../person/invitation.ts';
import { failNode, follow, stepErrorOf, type NodePause, type NodeResult } from '../state/node-result.ts';
import { keepingPage } from '../state/page-keeping.ts';
import { BrowserLost } from '../state/stops.ts';

export async function runWaitNode(context: AskContext, node: WaitNode): Promise<NodeResult | NodePause> {
  if (context.state.pause) return follow(node.next);
  const ms = waitMsOf(expand(node.for, await context.scopesFor(node.for)));
  const isNeeded = (await context.hasTypedInput()) && (await usesPageAfter(context, node));
  const since = context.clock.now();
  return {
    kind: 'pause',
    pause: { since, until: since + ms, keepPageMs: node.keepPageMs ?? (isNeeded ? ms : undefined) },
  };
}

export async function runAskNode(context: AskContext, node: AskNode): Promise<NodeResult | NodePause> {
  const [{ secrets, data }, { pause }] = [context, context.state];
  if (!pause || !('until' in pause) || !pause.question) return ask(context, node);

  const { answer, hasGivenUp } = await context.closeQuestion(pause.question.id);
  if (answer === undefined) {
    // The page went with its process. `ask` opens it again if it was saved, and otherwise reports the loss.
    if (!hasGivenUp && pause.question.needsPage && !context.hasLivePage()) return ask(context, node);
    const message = hasGivenUp ? 'A person gave up.' : whyUnanswered(node, pause);
    return failNode(node, stepErrorOf(context, node, new StepwrightError('NoAnswer', message)), 'no_answer', data);
  }
  const value = node.secret ? await context.keepSecretAnswer(pause.question.id, asText(answer)) : secrets.mask(answer);
  return { ...follow(node.next), data: data.with([{ node: node.key, name: 'answer', value }]).checkLimits() };
}

async function ask(context: AskContext, node: AskNode): Promise<NodePause> {
  const { secrets, values, clock, scopesFor } = context;
  const { answerTimeoutMs, keepPageMs, takeover, picture } = node;
  const dependsOnPage = (await usesPageAfter(context, node)) && !outlivesPage(context, node);
  if (dependsOnPage && context.hasLostPage())
    throw new BrowserLost('The page that the answer is for is gone, so the question is not asked.');
  const browser = takeover || picture ? await context.openBrowser() : undefined;
  const needsPage = takeover || (dependsOnPage && (picture !== false || (await context.hasTypedInput())));

  const text = cutText(secrets.mask(expandText(node.question, await scopesFor(node.question))), limits.errorTextBytes);
  const wording = { text, schema: node.schema ?? null, secret: node.secret };
  const question: Question = {
    id: randomBytes(6).toString('hex'),
    wording: await values.write({ ...wording, ...(takeover && { takeover: baseTakeover(context, 'ask') }) }),
    key: node.answerKey && digest(expandName('key', node.answerKey, await scopesFor(node.answerKey))),
    picture: browser && picture ? await values.write(await pictureOf(context, browser, picture)) : undefined,
    ...(needsPage && { needsPage, isPageRemote: context.isPageRemote }),
    ...(takeover && { takeover: 'ask' }),
  };
  const since = clock.now();
  const waiting = needsPage
    ? keepingPage(context, answerTimeoutMs, keepPageMs)
    : { since, until: since + answerTimeoutMs, keepPageMs };
  return { kind: 'pause', pause: { ...waiting, question } };
}

/** Whether a browser node can follow, on the node's own path or on one that is still to come. */
async function usesPageAfter({ workflow, state, values }: AskContext, node: AskNode | WaitNode): Promise<boolean> {
  const later = (await values.readList(state.agenda)).flatMap((pending) => {
    if ('tool' in pending) return [pending.tool.node];
    const call = 'call' in pending ? nodeOf(workflow, pending.call) : undefined;
    return 'node' in pending ? [pending.node] : call?.type === 'call' ? call.next : [];
  });
  return reachableFrom(workflow, [...node.next, ...later])
    .values()
    .some((key) => nodeOf(workflow, key).type === 'browser');
}

/** A recovery that need not ask again can use an answer that came after the page was lost. */
function outlivesPage({ workflow, state }: AskContext, { key }: AskNode): boolean {
  return !state.batch && workflow.onBrowserLost !== undefined && !reachedByRecovery(workflow).has(key);
}

function whyUnanswered({ answerTimeoutMs, keepPageMs = Infinity }: AskNode, { since, until }: Waiting): string {
  const waited = formatDuration(Math.round((until - since) / 1000) * 1000 || until - since);
  if (until - since >= answerTimeoutMs)
    return `Nobody answered within ${formatDuration(answerTimeoutMs)}. Answer sooner, or raise the node's timeout.`;
  const remedy = until - since >= keepPageMs ? "raise the node's keepPage" : 'ask before the form is filled in';
  return `Nobody answered within ${waited}, which is as long as the page could be kept. Answer sooner, or ${remedy}.`;
}

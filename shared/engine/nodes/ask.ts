import { randomBytes } from 'node:crypto';
import { StepwrightError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { answerPrefix } from '../../credentials/tokens.ts';
import { AnswerKey } from '../../storage/answer-keys.ts';
import type { Waiting } from '../../storage/run-items.ts';
import { digest, exists } from '../../storage/table.ts';
import { formatDuration } from '../../workflow/model/duration.ts';
import type { AskNode } from '../../workflow/model/graph.ts';
import { asText, expandName, expandText } from '../../workflow/expressions/templates.ts';
import type { Flow } from '../step/flow.ts';
import { showWhetherWaiting } from '../../runs/questions/announce.ts';
import { scopesFor } from '../scopes.ts';
import { failNode, onward, type Visit } from '../state/node-result.ts';

/** The first visit gives the pause, and the driver comes back with an answer or when the time is up. */
export async function visitAskNode(flow: Flow, node: AskNode): Promise<Visit | { pause: Waiting }> {
  const {
    store,
    secrets,
    services,
    state: { pause },
  } = flow;
  if (!pause || !('until' in pause)) {
    const text = cutText(
      secrets.mask(expandText(node.question, await scopesFor(flow, node.question))),
      limits.errorTextBytes,
    );
    const question = {
      id: randomBytes(6).toString('hex'),
      wording: await store.values.write({ text, schema: node.schema ?? null, secret: node.secret }),
      key: node.answerKey && digest(expandName('key', node.answerKey, await scopesFor(flow, node.answerKey))),
    };
    const since = Date.now();
    return { pause: { since, until: since + node.patienceMs, question } };
  }

  // One write closes it and reads it, so an answer that was accepted is never missed.
  const asked = await store.questions.update(store.flowId, { set: { closed: true } }, [exists]);
  if (asked?.key) await new AnswerKey(services.storage, asked.key).remove(asked.id, asked.since);
  await showWhetherWaiting(store);
  if (asked?.answer && asked.id === pause.question?.id) {
    const answer = services.cipher.open(asked.answer, store.answerOwner);
    const value = node.secret ? await tokenFor(flow, asked.id, asText(answer)) : secrets.mask(answer);
    return { ...onward(node), data: flow.data.with([{ node: node.key, name: 'answer', value }]).checkLimits() };
  }
  const message = `Nobody answered within ${formatDuration(node.patienceMs)}. Answer sooner, or raise the node's timeout.`;
  return failNode(flow, node, new StepwrightError('NoAnswer', message), 'no_answer');
}

async function tokenFor({ store, secrets, services }: Flow, questionId: string, value: string): Promise<string> {
  const key = answerPrefix + questionId;
  await store.secrets.put(key, { value: services.cipher.seal(value, store.answerOwner) });
  return secrets.add(key, { value });
}

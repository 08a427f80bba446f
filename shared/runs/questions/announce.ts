// Publishes a flow's question, and works out when a paused flow can continue.
import { ConflictError, InputError } from '../../core/errors.ts';
import { branchesOf } from '../../engine/state/branches.ts';
import { updateWaitingStatus } from '../../engine/state/run-status.ts';
import type { Flow } from '../../engine/step/flow.ts';
import { openToPerson } from '../../engine/step/takeover.ts';
import { AnswerKey } from '../../storage/answer-keys.ts';
import type { FlowItem, Waiting } from '../../storage/flow-items.ts';
import { queueNotification } from '../../storage/outbox.ts';
import { isOpen, needsProcess, type Question } from '../../storage/questions.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { reachesRun } from '../access/permissions.ts';
import { storeAnswer } from './answer.ts';
import { withdrawQuestion } from './withdraw.ts';

/** Publishes the pause's question, if it has one. A runtime calls this each time it handles the pause. */
export async function announceQuestion(flow: Flow, { since, until, question }: Waiting): Promise<void> {
  const { services, store, state, events } = flow;
  if (!question) return;
  if (await isPageGone(flow, question)) return withdrawQuestion(store, question.id);
  if ((await store.questions.get(store.flowId))?.id !== question.id) {
    const [run, { text }] = await Promise.all([store.run(), store.values.read(question.wording)]);
    const notification = {
      id: run.id,
      workflow: run.workflow,
      ok: null,
      reason: null,
      outcome: null,
      question: text,
      questionId: question.id,
      expiresAt: new Date(until).toISOString(),
      ...(services.consoleUrl && { url: `${services.consoleUrl}#/runs/${run.id}` }),
    };
    await queueNotification(services.storage, store, run, question.id, { ...notification, status: 'waiting' });
    const pageHolder = needsProcess(question) ? state.holder : undefined;
    await store.questions.put(store.flowId, { ...question, node: state.node, since, until, pageHolder });
    // The event is written before the status, so that a follower that stops when the run waits still sees it.
    await events.write({
      type: 'run.waiting',
      node: state.node,
      text,
      questionId: question.id,
      ...(question.takeover && { isTakeover: true }),
    });
  }
  if (question.takeover) await openToPerson(flow, question);
  if (question.key) await registerAnswerKey(flow, question.key, question.id, since);
  await updateWaitingStatus(store);
  await services.onNotifications?.(store.id);
}

/** A remote page is taken to be there until a step finds that it is not, unless a person is to work on it. */
export async function isPageGone(flow: Flow, question: Question | undefined): Promise<boolean> {
  const { browser } = flow;
  if (!question?.needsPage) return false;
  if (question.isPageRemote && !question.takeover) return !flow.state.tabs;
  if (question.isPageRemote && !browser.isAttached) {
    await flow.closeToPerson();
    await browser.attach();
    await openToPerson(flow, question);
  }
  return browser.live?.hasDied !== false;
}

async function registerAnswerKey(flow: Flow, key: string, questionId: string, since: number): Promise<void> {
  const { services, store, events, state } = flow;
  const { storage, cipher } = services;
  const answerKey = new AnswerKey(storage, key);
  await answerKey.add({ run: store.id, flow: store.flowId, questionId }, since);
  const run = await store.run();
  const answer = await answerKey.take(questionId, cipher, (sender) => reachesRun(sender, run));
  try {
    if (answer !== undefined) await storeAnswer(services, store, cipher, { answer, questionId });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // The error's message is not logged, because it could quote a secret answer.
    const text = 'An answer that came early does not fit the question, and is dropped.';
    if (!(error instanceof ConflictError)) events.emit({ type: 'log.warning', node: state.node, text });
  }
}

/** Returns the time at which a flow can continue, or 0 if it can continue now. */
export async function dueAtOf(store: RunStore, flow: FlowItem): Promise<number> {
  const { pause, cancelRequested, ending } = flow;
  if (!pause || cancelRequested || ending) return 0;
  if ('until' in pause) {
    const asked = pause.question && (await store.questions.get(store.flowId));
    if (!asked || asked.id !== pause.question?.id) return pause.question?.needsPage && !flow.holder ? 0 : pause.until;
    // A person needs a process between them and the page.
    if (asked.takeover && !flow.holder) return 0;
    // A page lives only as long as the lease under which it was asked about.
    return isOpen(asked) && (!needsProcess(asked) || asked.pageHolder === flow.holder) ? pause.until : 0;
  }
  const open = (await branchesOf(store, pause, pause.settled)).filter(({ item }) => !item.ending);
  const times = await Promise.all(open.map(({ sort, item }) => dueAtOf(store.ofFlow(sort), item)));
  return times.length > 0 ? Math.min(...times) : 0;
}

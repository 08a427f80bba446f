import type { AnswerBody } from '../../contract/api.ts';
import type { Cipher } from '../../core/cipher.ts';
import { ConflictError, InputError } from '../../core/errors.ts';
import { jsonBytes, type Json } from '../../core/json.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import { updateWaitingStatus } from '../../engine/state/run-status.ts';
import type { Stores } from '../../engine/state/services.ts';
import { freeFor, isHeldByPerson, isOpen } from '../../storage/questions.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { unsetOr } from '../../storage/table.ts';
import { coerce } from '../../workflow/schemas/coerce.ts';
import { mismatches } from '../../workflow/schemas/user-schema.ts';
import { explainRefusal } from './refusal.ts';
import { withdrawLostQuestions } from './withdraw.ts';

/** The run has a question, but nothing would act on its answer. */
export class UnheardAnswerError extends ConflictError {}

/** With `givesUp`, a person leaves a takeover unfinished. With `version`, they have its step run with that version. */
export type Answer = AnswerBody & { givesUp?: boolean; version?: string };

/** Validates and stores an answer. The runtime must then wake the flow. */
export async function storeAnswer(stores: Stores, store: RunStore, cipher: Cipher, request: Answer): Promise<void> {
  const { answer, questionId, holder, givesUp, version } = request;
  await withdrawLostQuestions(stores, store);
  const run = await store.run();
  const all = run.endedAt ? [] : await store.questions.query();
  const open = all.filter(
    ({ item }) => isOpen(item) && item.until > store.clock.now() && item.id === (questionId ?? item.id),
  );
  const notWaiting = (): Error =>
    new ConflictError(
      `The run ${run.id} is not waiting for ${questionId ? 'that' : 'an'} answer: it already has one, the question has expired, or none was asked.`,
    );
  const [question, another] = open;
  if (!question && all.some(({ item }) => item.isPageGone && item.id === (questionId ?? item.id)))
    throw new ConflictError(
      `The page that the run ${run.id} asked about is gone, so the answer could not be used. The run asks again if it can. If nothing is running it, resume it.`,
    );
  if (!question || (givesUp && !question.item.takeover)) throw notWaiting();
  if (another) {
    const ids = open.slice(0, 20).map(({ item }) => item.id);
    const remedy = `Name one with questionId, or with --question: ${ids.join(', ')}.`;
    throw new ConflictError(`The run ${run.id} has several questions. ${remedy}`);
  }

  if (version && (question.item.takeover ?? 'ask') === 'ask')
    throw new ConflictError(`The run ${run.id} is waiting for an answer, and has no step to run again.`);

  const { schema, secret } = await store.values.read(question.item.wording);
  const value = coerce(answer, schema ?? undefined);

  checkAnswerSize(value, secret ? limits.credentialBytes : limits.answerBytes);
  const found = schema && !givesUp ? mismatches(schema, value) : [];
  if (found.length > 0) refuse(explainRefusal(found, secret));

  const sealed = cipher.seal(version ? { version } : value, store.sealedAs.answer);
  const stored = await store.questions.update(question.sort, { set: { answer: sealed, hasGivenUp: givesUp } }, [
    freeFor(holder, store.clock.now()),
    { field: 'isPageGone', exists: false },
    { field: 'id', equals: question.item.id },
    unsetOr('answer', sealed),
    {
      anyOf: [
        { field: 'closed', exists: false },
        { field: 'answer', equals: sealed },
      ],
    },
  ]);
  if (!stored && isHeldByPerson(question.item, store.clock.now()))
    throw new ConflictError(
      'A person has the page, and only they can end the takeover. It is free again when they leave it.',
    );
  if (!stored) throw notWaiting();
  await updateWaitingStatus(store);
}

export function checkAnswerSize(answer: Json, maxBytes = limits.answerBytes): void {
  if (jsonBytes(answer) > maxBytes) refuse(`The answer is over the limit of ${formatBytes(maxBytes)}. Shorten it.`);
}

function refuse(message: string): never {
  throw new InputError(message, { field: 'answer' });
}

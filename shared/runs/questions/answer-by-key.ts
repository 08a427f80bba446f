import type { AnswerBody } from '../../contract/api.ts';
import type { Cipher } from '../../core/cipher.ts';
import { ConflictError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { Stores } from '../../engine/state/services.ts';
import { AnswerKey } from '../../storage/answer-keys.ts';
import { RunStore } from '../../storage/run-store.ts';
import { digest } from '../../storage/table.ts';
import { checkAnswerSize, UnheardAnswerError } from './answer.ts';

/** Answers the oldest open question with `key`, and returns its run. If there is none, it stores the answer briefly. */
export async function answerByKey(
  { storage }: Stores,
  cipher: Cipher,
  { key, answer }: { key: string; answer: Json },
  submit: (store: RunStore, request: AnswerBody) => Promise<void>,
): Promise<RunStore | undefined> {
  checkAnswerSize(answer);
  const answerKey = new AnswerKey(storage, digest(key.normalize('NFC')));
  let question = await answerKey.oldestQuestion();
  if (!question) {
    await answerKey.keep(answer, cipher);
    // A question may have been asked meanwhile, and have checked for an early answer before this one was stored.
    question = await answerKey.oldestQuestion();
    if (!question || (await answerKey.take(question.questionId, cipher)) === undefined) return undefined;
  }
  const store = new RunStore(storage, question.run);
  try {
    await submit(store, { answer, questionId: question.questionId });
    return store;
  } catch (error) {
    if (!(error instanceof ConflictError) || error instanceof UnheardAnswerError) throw error;
    // The question has just received another answer, or has picked up this one itself.
    return undefined;
  }
}

import type { AnswerBody } from '../../contract/api.ts';
import type { Cipher } from '../../core/cipher.ts';
import { ConflictError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { Stores } from '../../engine/state/services.ts';
import { AnswerKey } from '../../storage/answer-keys.ts';
import type { Scope } from '../../storage/api-keys.ts';
import { RunStore } from '../../storage/run-store.ts';
import { digest } from '../../storage/table.ts';
import { reachesRun } from '../access/permissions.ts';
import { checkAnswerSize, UnheardAnswerError } from './answer.ts';

/**
 * Answers the oldest open question with `key`, and returns its run. If there is none, it stores the answer briefly.
 * With a `scope`, the runs that it does not reach are passed over, now and when the stored answer is taken.
 */
export async function answerByKey(
  { storage }: Stores,
  cipher: Cipher,
  { key, answer, scope }: { key: string; answer: Json; scope?: Scope | undefined },
  submit: (store: RunStore, request: AnswerBody) => Promise<void>,
): Promise<RunStore | undefined> {
  checkAnswerSize(answer);
  const answerKey = new AnswerKey(storage, digest(key.normalize('NFC')));
  const isWanted = async (id: string): Promise<boolean> =>
    !scope || reachesRun(scope, await new RunStore(storage, id).run());
  let question = await answerKey.oldestQuestion(isWanted);
  if (!question) {
    await answerKey.keep(answer, cipher, scope);
    // A question may have been asked meanwhile, and have checked for an early answer before this one was stored.
    question = await answerKey.oldestQuestion(isWanted);
    if (!question) return undefined;
    const run = await new RunStore(storage, question.run).run();
    if ((await answerKey.take(question.questionId, cipher, (sender) => reachesRun(sender, run))) === undefined)
      return undefined;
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

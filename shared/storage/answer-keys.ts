// Questions that can be answered by a key, and answers that have come before their question.
import { randomUUID } from 'node:crypto';
import type { Json } from '../core/json.ts';
import { limits } from '../core/limits.ts';
import type { Cipher, Sealed } from '../core/cipher.ts';
import type { Scope } from './api-keys.ts';
import type { Storage } from './ports.ts';
import { isOpen, questionItems } from './questions.ts';
import { exists, ordinal, Table, unsetOr } from './table.ts';

export interface KeyedQuestion {
  run: string;
  flow: string;
  questionId: string;
}

interface EarlyAnswer {
  /** Removed once the question that took it is closed. The item stays, so that no older answer becomes the newest. */
  answer?: Sealed<Json>;
  until: number;
  takenBy?: string;
  /** The limits of the API key that sent it. */
  scope?: Scope | undefined;
}

/** The early answers of all keys share one partition, so that one query finds the expired ones. */
function earlyAnswers({ records }: Storage): Table<EarlyAnswer> {
  return new Table(records, 'early-answers');
}

export async function deleteExpiredAnswers(storage: Storage): Promise<void> {
  const old = (await earlyAnswers(storage).query()).filter(({ item }) => item.until < storage.clock.now());
  await earlyAnswers(storage).delete(...old.map(({ sort }) => sort));
}

export class AnswerKey {
  readonly #questions: Table<KeyedQuestion>;
  readonly #early: Table<EarlyAnswer>;
  readonly #storage: Storage;
  readonly #key: string;
  readonly #associatedData: string;

  /** `key` is a digest. */
  constructor(storage: Storage, key: string) {
    this.#questions = new Table(storage.records, `answer-key#${key}`);
    this.#early = earlyAnswers(storage);
    this.#key = key;
    this.#storage = storage;
    this.#associatedData = `an answer for the key ${key}`;
  }

  async add(question: KeyedQuestion, since: number): Promise<void> {
    await this.#questions.put(sortKeyOf(question.questionId, since), question);
  }

  async remove(questionId: string, since: number): Promise<void> {
    await this.#questions.delete(sortKeyOf(questionId, since));
    for (const { sort, item } of await this.#early.query({ prefix: `${this.#key}#` }))
      if (item.takenBy === questionId) await this.#early.update(sort, { set: { answer: undefined } }, [exists]);
  }

  /** Returns the open question that has waited longest in a run that is wanted, and deletes the entries of closed ones that it passes. */
  async oldestQuestion(isWanted: (run: string) => Promise<boolean>): Promise<KeyedQuestion | undefined> {
    for await (const { sort, item } of this.#questions.scan('asker#')) {
      const question = await questionItems(this.#storage.records, item.run).get(item.flow);
      const isWaiting =
        question?.id === item.questionId && isOpen(question) && question.until > this.#storage.clock.now();
      if (!isWaiting) await this.#questions.delete(sort);
      else if (await isWanted(item.run)) return item;
    }
    return undefined;
  }

  /** Stores an answer that arrived before its question, for a limited time. */
  async keep(answer: Json, cipher: Cipher, scope?: Scope): Promise<void> {
    const until = this.#storage.clock.now() + limits.earlyAnswerMs;
    const item = { answer: cipher.seal(answer, this.#associatedData), until, scope };
    await this.#early.put(`${this.#key}#${ordinal(until)}#${randomUUID()}`, item);
  }

  /** Claims and returns the newest early answer whose sender reaches the run, so that no other question gets it. */
  async take(questionId: string, cipher: Cipher, reaches: (sender: Scope) => boolean): Promise<Json | undefined> {
    const kept = await this.#early.query({ prefix: `${this.#key}#`, descending: true });
    const newest = kept.find(({ item: { scope } }) => !scope || reaches(scope));
    if (!newest || newest.item.until < this.#storage.clock.now()) return undefined;
    const isFree = unsetOr('takenBy', questionId);
    const taken = await this.#early.update(newest.sort, { set: { takenBy: questionId } }, [exists, isFree]);
    return taken?.answer && cipher.open(taken.answer, this.#associatedData);
  }
}

function sortKeyOf(questionId: string, since: number): string {
  return `asker#${ordinal(since)}#${questionId}`;
}

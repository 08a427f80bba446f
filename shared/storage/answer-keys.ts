// Questions that can be answered by a key, and answers that have come before their question.
import { randomUUID } from 'node:crypto';
import type { Json } from '../core/json.ts';
import { limits } from '../core/limits.ts';
import type { Cipher, Sealed } from '../credentials/cipher.ts';
import type { Storage } from './ports.ts';
import { isOpen, questionItems } from './questions.ts';
import { ordinal, Table } from './table.ts';

export interface Asker {
  run: string;
  flow: string;
  questionId: string;
}

interface EarlyAnswer {
  id: string;
  answer: Sealed<Json>;
  until: number;
  takenBy?: string;
}

export class AnswerKey {
  readonly #askers: Table<Asker>;
  readonly #early: Table<EarlyAnswer>;
  readonly #storage: Storage;
  readonly #owner: string;

  /** `key` is a digest. */
  constructor(storage: Storage, key: string) {
    this.#askers = new Table(storage.records, `answer-key#${key}`);
    this.#early = new Table(storage.records, `answer-key#${key}`);
    this.#storage = storage;
    this.#owner = `an answer for the key ${key}`;
  }

  async add(asker: Asker, since: number): Promise<void> {
    await this.#askers.put(`asker#${ordinal(since)}#${asker.questionId}`, asker);
  }

  /** The one that has waited longest. Those that wait no more are dropped on the way. */
  async firstAsker(): Promise<Asker | undefined> {
    for await (const { sort, item } of this.#askers.scan('asker#')) {
      const question = await questionItems(this.#storage.records, item.run).get(item.flow);
      if (question?.id === item.questionId && isOpen(question) && question.until > Date.now()) return item;
      await this.#askers.delete(sort);
    }
    return undefined;
  }

  /** It replaces an earlier one. */
  async keep(answer: Json, cipher: Cipher): Promise<void> {
    await this.#early.put('early', {
      id: randomUUID(),
      answer: cipher.seal(answer, this.#owner),
      until: Date.now() + limits.earlyAnswerMs,
    });
  }

  /** The kept answer, which no other question can then have. */
  async take(questionId: string, cipher: Cipher): Promise<Json | undefined> {
    const early = await this.#early.get('early');
    if (!early || early.until < Date.now()) return undefined;
    const isFree = {
      anyOf: [
        { field: 'takenBy', exists: false },
        { field: 'takenBy', equals: questionId },
      ],
    };
    const taken = await this.#early.update('early', { set: { takenBy: questionId } }, [
      { field: 'id', equals: early.id },
      isFree,
    ]);
    return taken
      ? cipher.open(taken.answer, this.#owner)
      : (await this.#early.get('early'))?.id === early.id
        ? undefined
        : this.take(questionId, cipher);
  }
}

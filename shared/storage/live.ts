// Pictures and a person's input pass through the records, because a runner can take no connection.
import type { PageInput, Screen } from '../contract/live.ts';
import type { Sealed } from '../core/cipher.ts';
import type { Records } from './ports.ts';
import { digest, isNew, ordinal, Table } from './table.ts';

export interface InputItem {
  /** A digest of the holder. */
  from: string;
  seq: number;
  /** They are sealed, since a person may type a password. */
  inputs: Sealed<PageInput[]>;
}

/** A password that a person typed during a recording. Saving the recording makes it a credential. */
export interface TypedPassword {
  value: string;
  origin: string;
  isCode: boolean;
}

export class LiveStore {
  /** By flow. A screen exists only while someone watches. */
  readonly screens: Table<Screen>;
  /** By question and step. */
  readonly #passwords: Table<{ password: Sealed<TypedPassword> }>;
  readonly #inputs: Table<InputItem>;

  constructor(records: Records, runId: string) {
    this.screens = new Table(records, `screens#${runId}`);
    this.#inputs = new Table(records, `inputs#${runId}`);
    this.#passwords = new Table(records, `passwords#${runId}`);
  }

  async keepPassword(questionId: string, step: number, password: Sealed<TypedPassword>): Promise<void> {
    await this.#passwords.put(`${questionId}#${step}`, { password });
  }

  async passwordOf(questionId: string, step: number): Promise<Sealed<TypedPassword> | undefined> {
    return (await this.#passwords.get(`${questionId}#${step}`))?.password;
  }

  forgetPasswords(questionId: string): Promise<void> {
    return this.#passwords.clear(`${questionId}#`);
  }

  async addInput(questionId: string, holder: string, seq: number, inputs: InputItem['inputs']): Promise<void> {
    const from = digest(holder);
    await this.#inputs.put(`${questionId}#${from}#${ordinal(seq)}`, { from, seq, inputs }, [isNew]);
  }

  /** Removes them before they are performed, so that no click happens twice. */
  async takeInputs(questionId: string): Promise<InputItem[]> {
    const found = await this.#inputs.query({ prefix: `${questionId}#`, limit: 100 });
    if (found.length > 0) await this.#inputs.delete(...found.map(({ sort }) => sort));
    return found.map(({ item }) => item);
  }

  async clear(): Promise<void> {
    await Promise.all([this.screens.clear(), this.#inputs.clear(), this.#passwords.clear()]);
  }
}

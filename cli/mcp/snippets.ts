import { ConflictError, NotFoundError } from '../../shared/core/errors.ts';

/** The snippets that have worked on a page, numbered from 1. */
export class Snippets {
  readonly #all: string[] = [];
  #saved = 0;

  /** Returns its number. */
  add(code: string): number {
    return this.#all.push(code);
  }

  /** With no numbers, it takes those that came after the last one that was saved. */
  take(numbers: number[] | undefined): string[] {
    if (!numbers && this.#saved === this.#all.length)
      throw new ConflictError(
        'No snippet has worked since the last save_script. Run some, or name earlier ones in snippets.',
      );
    return (
      numbers?.map((number) => {
        const code = this.#all[number - 1];
        if (code === undefined)
          throw new NotFoundError(`There is no snippet ${number}. The last one is ${this.#all.length}.`);
        return code;
      }) ?? this.#all.slice(this.#saved)
    );
  }

  markSaved(numbers = [this.#all.length]): void {
    this.#saved = Math.max(this.#saved, ...numbers);
  }
}

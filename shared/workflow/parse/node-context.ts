import { asError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { suggest } from '../../core/text.ts';
import type { Path, Reporter } from './document.ts';
import type { Repetition } from '../model/graph.ts';
import { strayPlaceholders } from '../expressions/templates.ts';

/** What the readers of all kinds of node need. */
export class NodeContext {
  readonly document: Reporter;
  readonly #keys: Set<string>;

  constructor(document: Reporter, keys: string[]) {
    this.document = document;
    this.#keys = new Set(keys);
  }

  checkTarget(path: Path, key: string | undefined): void {
    if (key === undefined || this.#keys.has(key)) return;
    this.document.report(path, `There is no node "${key}". ${suggest(key, this.#keys)}`);
  }

  checkTargets(path: Path, keys: string[] = []): string[] {
    keys.forEach((key, index) => this.checkTarget([...path, index], key));
    return keys;
  }

  repetition(path: Path, { idempotent = false, once, retry }: Partial<Repetition>): Repetition {
    if (once !== undefined && (idempotent || retry)) {
      const other = idempotent ? 'idempotent' : 'retry';
      this.document.report(
        [...path, other],
        `A node with once never runs again, so it cannot have ${other}. Remove one of the two.`,
      );
    } else if (retry && !idempotent) {
      this.document.report(
        [...path, 'retry'],
        'A retry repeats what the step has done. If that is safe, add idempotent: true.',
      );
    }
    return { idempotent, once: this.checkTemplate([...path, 'once'], once), retry };
  }

  /** Reports what `read` throws. */
  checkWith<T>(path: Path, written: T | undefined, read: (written: T) => unknown): void {
    try {
      if (written !== undefined) read(written);
    } catch (error) {
      this.document.report(path, asError(error).message);
    }
  }

  checkTemplate<T extends Json | undefined>(path: Path, template: T): T {
    for (const stray of strayPlaceholders(template ?? null)) {
      const message = `${stray} stays as it is written. A placeholder starts with variables., dictionary. or session.`;
      this.document.report(path, message, 'warning');
    }
    return template;
  }
}

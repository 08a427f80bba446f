import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { TextDecoder } from 'node:util';
import type { Utility } from '../messages.ts';

// The script chooses the name, so it is looked up and never used as a path.
const libraries = new Map(
  readdirSync(new URL('libraries', import.meta.url)).map((file) => [
    file.replace(/\.js$/, ''),
    () => readFileSync(new URL(`libraries/${file}`, import.meta.url), 'utf8'),
  ]),
);

/** Provides what a bare isolate lacks, such as timers and text decoding. */
export class Utilities implements Disposable {
  readonly #timers = new Map<number, NodeJS.Timeout>();
  readonly #streamingDecoders = new Map<number, TextDecoder>();
  readonly #onTimer: (id: number) => void;

  constructor(onTimer: (id: number) => void) {
    this.#onTimer = onTimer;
  }

  serve(json: string): string {
    try {
      return JSON.stringify({ value: this.#perform(JSON.parse(json) as Utility) });
    } catch (error) {
      const { name, message, code } = error as NodeJS.ErrnoException;
      return JSON.stringify({ error: { name, message, code } });
    }
  }

  [Symbol.dispose](): void {
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }

  #perform(request: Utility): string | undefined {
    switch (request.op) {
      case 'setTimer':
      case 'clearTimer': {
        const { id } = request;
        clearTimeout(this.#timers.get(id));
        this.#timers.delete(id);
        if (request.op === 'clearTimer') return undefined;
        const timer = setTimeout(() => this.#fire(id), request.ms);
        this.#timers.set(id, timer);
        return undefined;
      }
      case 'load':
        return libraries.get(request.name)?.();
      case 'uuid':
        return randomUUID();
      case 'openDecoder':
        return new TextDecoder(request.label, request).encoding;
      case 'decode': {
        const { id, encoding, base64, stream } = request;
        const decoder = this.#streamingDecoders.get(id) ?? new TextDecoder(encoding, request);
        if (stream) this.#streamingDecoders.set(id, decoder);
        else this.#streamingDecoders.delete(id);
        return decoder.decode(Buffer.from(base64, 'base64'), { stream });
      }
    }
  }

  #fire(id: number): void {
    this.#timers.delete(id);
    this.#onTimer(id);
  }
}

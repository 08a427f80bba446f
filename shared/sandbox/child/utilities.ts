import { randomUUID } from 'node:crypto';
import { TextDecoder } from 'node:util';
import type { Library, Utility, UtilityReply } from '../messages.ts';
import { Cryptography } from './crypto.ts';
import { readShipped } from './guest-code.ts';

type Deliver = (kind: 'timer' | 'utility', json: string) => void;

/** Provides what a bare isolate lacks, such as timers, text decoding and cryptography. */
export class Utilities implements Disposable {
  readonly usedLibraries = new Set<Library>();
  readonly #timers = new Map<number, NodeJS.Timeout>();
  readonly #streamingDecoders = new Map<number, TextDecoder>();
  readonly #crypto = new Cryptography();
  readonly #deliver: Deliver;

  constructor(deliver: Deliver) {
    this.#deliver = deliver;
  }

  /** Whether work that the script started is still running. */
  get isBusy(): boolean {
    return this.#crypto.isBusy;
  }

  serve(json: string): string {
    try {
      return JSON.stringify({ value: this.#perform(JSON.parse(json) as Utility) });
    } catch (error) {
      return JSON.stringify(failure(error));
    }
  }

  [Symbol.dispose](): void {
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#crypto[Symbol.dispose]();
  }

  #perform(request: Utility): unknown {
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
      case 'load': {
        const source = readShipped('libraries', `${request.name}.js`);
        this.usedLibraries.add(request.name);
        return request.isCompiled ? '' : source.toString();
      }
      case 'loadCharacterMap':
        return readShipped('cmaps', request.name).toString('base64');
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
      case 'cryptoFunction':
        return this.#crypto.callFunction(request.name, request.args);
      case 'cryptoMethod':
        return this.#crypto.callMethod(request.id, request.name, request.args);
      case 'subtle':
        void this.#crypto
          .callSubtle(request.name, request.args)
          .then((value) => ({ value }), failure)
          .then((reply) => this.#deliver('utility', JSON.stringify({ id: request.id, ...reply })));
        return undefined;
    }
  }

  #fire(id: number): void {
    this.#timers.delete(id);
    this.#deliver('timer', JSON.stringify(id));
  }
}

function failure(error: unknown): UtilityReply {
  const { name, message, code } = error as NodeJS.ErrnoException;
  return { error: { name, message, code, isDomException: error instanceof DOMException } };
}

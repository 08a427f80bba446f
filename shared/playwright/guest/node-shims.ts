// Shims for the few parts of Node that Playwright's client uses, exported under the names that it imports.
import { library } from '../../sandbox/guest/libraries.ts';

/** Keeps the store for the synchronous part of a call only. client.ts compensates for that. */
class AsyncLocalStorage {
  #store: unknown;

  getStore(): unknown {
    return this.#store;
  }

  run<T>(store: unknown, work: () => T): T {
    const outer = this.#store;
    this.#store = store;
    try {
      return work();
    } finally {
      this.#store = outer;
    }
  }
}

export const async_hooks = { AsyncLocalStorage };

/** These bytes are not secure. The client uses them only for unique ids. */
export const crypto = { randomBytes: (size: number) => Buffer.alloc(size).map(() => Math.random() * 256) };

export const inspector = { url: () => undefined };

/** Returns a base class that loads the stream library when it is first instantiated, which only an upload does. */
function lazyStreamClass(name: 'Readable' | 'Writable'): unknown {
  return function Base(this: object): void {
    const real = library('stream')[name] as unknown as (this: object) => void;
    Object.setPrototypeOf(Base.prototype, real.prototype as object);
    real.call(this);
  };
}

export const stream = {
  Readable: lazyStreamClass('Readable'),
  Writable: lazyStreamClass('Writable'),
  get promises(): unknown {
    return library('stream').promises;
  },
};

export const util = { inspect: { custom: Symbol.for('nodejs.util.inspect.custom') } };

const disabled = (): boolean => false;
export const utilsBundle = {
  debug: Object.assign(() => disabled, { enabled: disabled }),
  colors: new Proxy({}, { get: () => (text: string) => text }),
};

/** Leaves stack frames in V8's format, which the host parses. */
export const stackUtils = {
  captureRawStack: (): string[] => (new Error().stack ?? '').split('\n'),
  parseStackFrame: (line: string): string | null => (line.startsWith('    at ') ? line : null),
  stringifyStackFrames: (frames: string[]): string[] => frames,
};

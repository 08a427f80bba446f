// Supports the `signal` option of Playwright's calls. The polyfills on npm lack `reason`, which Playwright reads.
const abort = Symbol('abort');

function namedError(name: string, message: string): Error {
  return Object.assign(new Error(message), { name });
}

export class AbortSignal {
  aborted = false;
  reason: unknown;
  onabort: ((event: object) => void) | null = null;
  readonly #listeners = new Set<(event: object) => void>();

  static abort(reason?: unknown): AbortSignal {
    const controller = new AbortController();
    controller.abort(reason);
    return controller.signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const signal = new AbortSignal();
    for (const source of signals) {
      if (source.aborted) signal[abort](source.reason);
      else source.addEventListener('abort', () => signal[abort](source.reason));
    }
    return signal;
  }

  static timeout(ms: number): AbortSignal {
    const signal = new AbortSignal();
    setTimeout(() => signal[abort](namedError('TimeoutError', 'The operation was aborted due to timeout')), ms);
    return signal;
  }

  addEventListener(_type: 'abort', listener: (event: object) => void): void {
    this.#listeners.add(listener);
  }

  removeEventListener(_type: 'abort', listener: (event: object) => void): void {
    this.#listeners.delete(listener);
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }

  [abort](reason: unknown): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = reason;
    for (const listener of [this.onabort, ...this.#listeners]) listener?.({ type: 'abort', target: this });
  }
}

export class AbortController {
  readonly signal = new AbortSignal();

  abort(reason: unknown = namedError('AbortError', 'This operation was aborted')): void {
    this.signal[abort](reason);
  }
}

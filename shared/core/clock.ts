import { addAbortListener } from 'node:events';

const longestTimerMs = 2 ** 31 - 1;

/** The time and the timers that a run's behaviour depends on. Tests pass in a subclass that can skip ahead. */
export class Clock {
  now(): number {
    return Date.now();
  }

  /** Milliseconds for measuring a duration. Unlike `now`, this does not jump when the system's time is set. */
  monotonic(): number {
    return performance.now();
  }

  after(ms: number, callback: () => void): Disposable {
    return setTimeout(callback, Math.min(ms, longestTimerMs));
  }

  every(ms: number, callback: () => void): Disposable {
    return setInterval(callback, ms);
  }

  timestamp(): string {
    return new Date(this.now()).toISOString();
  }

  /** Resolves early, with no error, if `signal` aborts. */
  async sleep(ms: number, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return;
    const { promise, resolve } = Promise.withResolvers<undefined>();
    using _timer = this.after(ms, () => resolve(undefined));
    using _listener = signal && addAbortListener(signal, () => resolve(undefined));
    await promise;
  }

  /** A signal that aborts with `reason()` after `ms`. Unlike AbortSignal.timeout, its timer can be cleared. */
  deadline(ms: number, reason: () => Error): Deadline {
    const controller = new AbortController();
    const timer = this.after(ms, () => controller.abort(reason()));
    return { signal: controller.signal, [Symbol.dispose]: () => timer[Symbol.dispose]() };
  }
}

export type Deadline = { signal: AbortSignal } & Disposable;

export const systemClock = new Clock();

import { utility } from './host.ts';

type Callback = (...args: unknown[]) => void;

const timers = new Map<number, () => void>();
let lastId = 0;

/** The part of Node's Timeout class that scripts use. */
class Timer {
  readonly #id = ++lastId;

  constructor(callback: Callback, ms: unknown, args: unknown[], repeats: boolean) {
    if (typeof callback !== 'function') throw new TypeError('The "callback" argument must be of type function.');
    const id = this.#id;
    const arm = (): unknown => utility({ op: 'setTimer', id, ms: Math.min(Number(ms) || 0, 2 ** 31 - 1) });
    timers.set(id, () => {
      if (repeats) arm();
      else timers.delete(id);
      callback(...args);
    });
    arm();
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }

  [Symbol.toPrimitive](): number {
    return this.#id;
  }
}

function clear(timer: unknown): void {
  const id = Number(timer);
  if (timers.delete(id)) utility({ op: 'clearTimer', id });
}

export function fireTimer(id: number): void {
  timers.get(id)?.();
}

export const timerGlobals = {
  setTimeout: (callback: Callback, ms?: number, ...args: unknown[]) => new Timer(callback, ms, args, false),
  setInterval: (callback: Callback, ms?: number, ...args: unknown[]) => new Timer(callback, ms, args, true),
  setImmediate: (callback: Callback, ...args: unknown[]) => new Timer(callback, 0, args, false),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
  queueMicrotask: (callback: () => void) => void Promise.resolve().then(() => callback()),
};

import { setImmediate } from 'node:timers/promises';
import { Clock } from '../../shared/core/clock.ts';

/** Runs at the real speed, so that real browsers and sandboxes work, and can also skip ahead. */
export class TestClock extends Clock {
  #skippedMs = 0;
  #epochMs = 0;
  #timers = new Set();

  constructor(startsAt = undefined) {
    super();
    if (startsAt !== undefined) this.#epochMs = new Date(startsAt).getTime() - Date.now();
  }

  now() {
    return super.now() + this.#epochMs + this.#skippedMs;
  }

  monotonic() {
    return super.monotonic() + this.#skippedMs;
  }

  after(ms, callback) {
    const timer = {
      dueAt: this.monotonic() + ms,
      fire: () => (timer[Symbol.dispose](), callback()),
      [Symbol.dispose]: () => (timer.real[Symbol.dispose](), this.#timers.delete(timer)),
      real: super.after(ms, () => timer.fire()),
    };
    this.#timers.add(timer);
    return timer;
  }

  every(ms, callback) {
    const repeat = () => this.after(ms, () => ((next = repeat()), callback()));
    let next = repeat();
    return { [Symbol.dispose]: () => next[Symbol.dispose]() };
  }

  /** Like a process that was suspended: each timer that has come due fires once, in order. */
  async skip(ms) {
    this.#skippedMs += ms;
    for (const timer of [...this.#timers].sort((a, b) => a.dueAt - b.dueAt)) {
      if (!this.#timers.has(timer)) continue;
      timer.real[Symbol.dispose]();
      const leftMs = timer.dueAt - this.monotonic();
      if (leftMs <= 0) timer.fire();
      else timer.real = super.after(leftMs, timer.fire);
    }
    await setImmediate();
  }
}

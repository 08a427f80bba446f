import { expect } from 'vitest';
import { TestClock } from '../support/clock.ts';

const napMs = 5;
/** Less than a lease lasts, so that its holder renews it on the way. */
const strideMs = 20_000;

/** Its date moves only when a test moves it, so a busy machine ends no lease and a limit can be met to the millisecond. */
export class StillClock extends TestClock {
  #now = Date.now();
  #naps = 0;

  now() {
    return this.#now;
  }

  skip(ms) {
    this.#now += ms;
    return super.skip(ms);
  }

  /** Whoever sleeps looks at the date afterwards, so waking early only saves time. */
  sleep(ms, signal) {
    this.#naps++;
    return super.sleep(Math.min(ms, napMs), signal);
  }

  /** Waits until the one process that is waiting has seen the date, and has chosen to wait on. */
  async stillWaiting() {
    const before = this.#naps;
    await expect.poll(() => this.#naps, { interval: napMs }).toBeGreaterThan(before + 1);
  }

  /** Lets `ms` pass for that process, which must not give up before the last millisecond. */
  async pass(ms) {
    for (let left = ms; left > 0;) {
      const stride = Math.min(strideMs, left - 1) || 1;
      await this.stillWaiting();
      await this.skip(stride);
      left -= stride;
    }
  }
}

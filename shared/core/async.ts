import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { systemClock } from './clock.ts';
import { asError, ignore, StepwrightError } from './errors.ts';

/** Stops waiting for `work` when `signal` aborts. The work itself is not cancelled. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(asError(signal.reason));
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

export async function within<T>(ms: number, work: Promise<T>): Promise<T> {
  using limit = systemClock.deadline(ms, () => new StepwrightError('TimeoutError', `No answer within ${ms} ms.`));
  return await abortable(work, limit.signal);
}

/** Runs tasks one after the other, in the order given. */
export class Serial {
  #last: Promise<unknown> = Promise.resolve();

  #unfinished = 0;

  get isIdle(): boolean {
    return this.#unfinished === 0;
  }

  run<T>(task: () => T | Promise<T>): Promise<T> {
    this.#unfinished++;
    const result = this.#last.then(task).finally(() => this.#unfinished--);
    this.#last = result.catch(ignore);
    return result;
  }
}

/** Waits before the next try: a random time, under a ceiling that doubles up to two seconds. */
export function backOff(tries: number): Promise<void> {
  return sleep(Math.random() * Math.min(50 * 2 ** tries, 2000));
}

/** Like `map`, with limited concurrency. After a failure it starts no more items, waits for the rest, and throws. */
export async function inParallel<T, R>(
  items: T[],
  work: (item: T, index: number) => Promise<R>,
  atOnce = 16,
): Promise<R[]> {
  const failures: unknown[] = [];
  const results = await pLimit(atOnce).map(items, async (item, index) =>
    failures.length > 0 ? undefined : work(item, index).catch((error: unknown) => void failures.push(error)),
  );
  if (failures.length > 0) throw failures[0];
  return results as R[];
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser, CDPSession } from 'playwright-core';
import { within } from '../../core/async.ts';
import type { Deadline } from '../../core/clock.ts';
import { ignore, LimitError } from '../../core/errors.ts';
import { formatBytes } from '../../core/limits.ts';
import { interruptPage } from '../../playwright/host/page.ts';
import { browserMemoryLimit, measureEveryMs, memoryOf } from '../providers/process-memory.ts';

const freeingMs = 5000;

/** Keeps a browser's pages from taking all of the machine's memory. Chromium's own limit covers only a script's heap. */
export class PageMemory {
  readonly #limit = browserMemoryLimit();
  readonly #warn: (text: string) => void;
  #session: CDPSession | undefined;
  #step: AbortController | undefined;
  #freeing: Promise<void> | undefined;

  constructor(warn: (text: string) => void) {
    this.#warn = warn;
  }

  /** While pages are being closed to free memory, this resolves when that is done. */
  get freed(): Promise<void> | undefined {
    return this.#freeing;
  }

  watch(browser: Browser, kill: () => Promise<void>): Disposable {
    const stopped = new AbortController();
    const poll = async (): Promise<void> => {
      while (browser.isConnected()) {
        await sleep(measureEveryMs, undefined, { signal: stopped.signal, ref: false });
        if ((await this.#measure(browser)) > this.#limit.bytes) await (this.#freeing = this.#free(browser, kill));
      }
    };
    poll().catch(ignore);
    return { [Symbol.dispose]: () => stopped.abort() };
  }

  /** The signal aborts if the browser passes its limit before this is disposed. */
  limitStep(): Deadline {
    const step = (this.#step = new AbortController());
    return { signal: step.signal, [Symbol.dispose]: () => (this.#step = undefined) };
  }

  async #measure(browser: Browser): Promise<number> {
    try {
      this.#session ??= await browser.newBrowserCDPSession();
      const { processInfo } = await this.#session.send('SystemInfo.getProcessInfo');
      return await memoryOf(processInfo.map(({ id }) => id));
    } catch {
      // The browser has died, or this system cannot tell.
      return 0;
    }
  }

  /** Between steps there is nothing to fail, so the browser is killed. The next step then knows that its page is lost. */
  async #free(browser: Browser, kill: () => Promise<void>): Promise<void> {
    const cause = `The browser passed its memory limit of ${formatBytes(this.#limit.bytes)}`;
    const step = this.#step;
    step?.abort(new LimitError(`${cause}, so its pages were closed. ${this.#limit.remedy}.`));
    if (step && (await this.#closePages(browser))) return;
    this.#warn(`${cause}, so it was closed. ${this.#limit.remedy}.`);
    await kill();
  }

  /** Returns false if that did not free the memory, which a service worker may hold. */
  async #closePages(browser: Browser): Promise<boolean> {
    const pages = browser.contexts().flatMap((context) => context.pages());
    // A page that allocates in a loop would go on while Chromium waits for it to unload.
    const closed = Promise.allSettled(pages.flatMap((page) => [interruptPage(page), page.close()]));
    for (let waitedMs = 0; waitedMs < freeingMs; waitedMs += measureEveryMs) {
      await sleep(measureEveryMs);
      const bytes = await this.#measure(browser);
      if (bytes <= this.#limit.bytes) return within(freeingMs, closed).then(Boolean, () => false);
    }
    return false;
  }
}

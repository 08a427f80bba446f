import type { BrowserContext } from 'playwright-core';
import { watchPageRequests, type PageRequest } from '../../playwright/host/replies.ts';

/** Tells whether the pages are still waiting for the site. */
export class Traffic {
  readonly #waiting = new Set<PageRequest>();
  #lastReplyAt = -Infinity;

  watch(context: BrowserContext): void {
    watchPageRequests(context, {
      onStart: (request) => this.#waiting.add(request),
      onEnd: (request) => {
        if (this.#waiting.delete(request)) this.#lastReplyAt = performance.now();
      },
    });
  }

  /** How long no request has been waiting for its reply. */
  get quietMs(): number {
    return this.#waiting.size > 0 ? 0 : performance.now() - this.#lastReplyAt;
  }

  /** Forgets the open requests, so that one that never ends holds up only its own step. */
  clear(): void {
    this.#waiting.clear();
  }
}

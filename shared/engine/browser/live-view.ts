// Publishes what a flow's page shows, for as long as someone watches.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import type { Screen } from '../../contract/live.ts';
import { ignore } from '../../core/errors.ts';
import { cutText } from '../../core/text.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { Lease } from '../state/lease.ts';
import type { Services } from '../state/services.ts';
import type { FlowBrowser } from './flow-browser.ts';
import { PagePictures } from './page-pictures.ts';

/** What a person's work on the page adds to its picture. */
export type Overlay = Pick<Screen, 'tab' | 'dialog' | 'picker' | 'sent' | 'problem' | 'newest'>;

interface ViewedFlow {
  services: Services;
  lease: Lease;
  secrets: Secrets;
  browser: FlowBrowser;
}

const idleMs = 500;

export class LiveView implements AsyncDisposable {
  /** Set while a person can work on the page. */
  overlay: (() => Overlay) | undefined;
  readonly #flow: ViewedFlow;
  readonly #listener: Disposable;
  #streaming: Promise<void> | undefined;
  #changed = new AbortController();
  #hasNewInput = false;
  #isClosed = false;

  constructor(flow: ViewedFlow) {
    this.#flow = flow;
    // The lease reads the flow's item anyway, so a run that nobody watches does no work for this.
    this.#listener = flow.lease.onRead(() => {
      if (!this.#streaming && this.isWatched && flow.browser.live)
        // A view that fails must not fail the run. The next read starts it again.
        this.#streaming = this.#stream()
          .catch(ignore)
          .finally(() => (this.#streaming = undefined));
    });
  }

  get isWatched(): boolean {
    const { flow, store } = this.#flow.lease;
    return !this.#isClosed && (flow.watchedUntil ?? 0) > store.clock.now();
  }

  /** The overlay has changed, or the page is about to. */
  refresh(): void {
    this.#hasNewInput = true;
    this.#changed.abort();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
    this.#listener[Symbol.dispose]();
    this.#changed.abort();
    await this.#streaming;
  }

  async #stream(): Promise<void> {
    const { services, lease, secrets, browser } = this.#flow;
    const {
      live: { screens },
      flowId,
    } = lease.store;
    await using cleanup = new AsyncDisposableStack();
    cleanup.defer(() => screens.delete(flowId));
    const pictures = cleanup.use(new PagePictures(secrets, () => this.#changed.abort()));
    for (let shown = ''; this.isWatched && browser.live;) {
      const { signal } = (this.#changed = new AbortController());
      const [startedAt, isUrgent] = [performance.now(), this.#hasNewInput];
      this.#hasNewInput = false;
      const own = await browser.live.page();
      const tabs = own.context().pages();
      const overlay = this.overlay?.() ?? {
        tab: tabs.indexOf(own) + 1,
        dialog: null,
        picker: null,
        sent: [],
        problem: null,
      };
      const page = tabs[overlay.tab - 1] ?? own;
      const picture = await pictures.of(page, { isBlocked: overlay.dialog !== null, isUrgent });
      const screen = { ...secrets.mask({ ...overlay, tabs: tabs.map(addressOf) }), ...sizeOf(page), picture };
      if (shown !== (shown = JSON.stringify(screen))) await screens.put(flowId, { ...screen, revision: randomUUID() });
      await sleep(idleMs, undefined, { signal }).catch(ignore);
      await sleep(Math.max(startedAt + services.live.frameMs - performance.now(), 0));
    }
  }
}

function addressOf(page: Page): string {
  return cutText(page.url(), 2000);
}

function sizeOf(page: Page): Pick<Screen, 'width' | 'height'> {
  return page.viewportSize() ?? { width: 1280, height: 720 };
}

import type { Page } from 'playwright-core';
import { maskedScreenshot } from '../../agent/page-capture.ts';
import { SecretFilter } from '../../agent/secret-filter.ts';
import { Snapshot } from '../../agent/snapshot.ts';
import { within } from '../../core/async.ts';
import { ignore } from '../../core/errors.ts';
import { KB } from '../../core/limits.ts';
import type { Secrets } from '../../credentials/secrets.ts';

const timeout = 2000;
/** A picture must fit in one record, in base64. */
const largestBytes = 220 * KB;
const [quality, lowQuality] = [60, 10];
/** Covering a credential repaints the page, which would ask for the next picture at once. */
const maskedEveryMs = 400;

/** The newest picture of a page. Chromium sends one whenever the page changes, unless a credential must be covered. */
export class PagePictures implements AsyncDisposable {
  readonly #secrets: Secrets;
  readonly #filter: SecretFilter;
  readonly #onFrame: () => void;
  #page: Page | undefined;
  #frame: Buffer | undefined;
  #picture: string | null = null;
  #wasClean = false;
  #maskedAt = 0;

  constructor(secrets: Secrets, onFrame: () => void) {
    this.#secrets = secrets;
    this.#filter = new SecretFilter(secrets, '');
    this.#onFrame = onFrame;
  }

  /** Returns the last picture again if there is no newer one that is safe to show. A dialog blocks the page. */
  async of(page: Page, { isBlocked, isUrgent }: { isBlocked: boolean; isUrgent: boolean }): Promise<string | null> {
    if (page !== this.#page) await this.#follow(page);
    const frame = this.#frame;
    const isTooSoon = !isUrgent && performance.now() < this.#maskedAt + maskedEveryMs;
    if (isBlocked || isTooSoon || (!frame && this.#picture)) return this.#picture;
    this.#frame = undefined;
    const picture = await this.#take(page, frame).catch(() => void (this.#frame ??= frame));
    if (picture && picture.length <= largestBytes) this.#picture = picture.toString('base64');
    return this.#picture;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#page) await within(timeout, this.#page.screencast.stop()).catch(ignore);
  }

  async #take(page: Page, frame: Buffer | undefined): Promise<Buffer> {
    const look = async (): Promise<Snapshot> =>
      new Snapshot(this.#secrets.hasSecrets ? await page.ariaSnapshot({ mode: 'ai', timeout }) : '');
    const seen = await look();
    // The frame is from between two looks, and a credential that either of them saw may be in it.
    const wasClean = this.#wasClean;
    this.#wasClean = !this.#filter.containsSecret(seen.text);
    if (frame && wasClean && this.#wasClean && frame.length <= largestBytes) return frame;
    const isLarge = (frame?.length ?? 0) > largestBytes;
    const looks = [seen];
    const options = { type: 'jpeg', quality: isLarge ? lowQuality : quality, caret: 'initial', timeout } as const;
    const picture = await maskedScreenshot(page, this.#filter, async () => looks.pop() ?? look(), options);
    if (!this.#wasClean) this.#maskedAt = performance.now();
    return picture;
  }

  async #follow(page: Page): Promise<void> {
    await this[Symbol.asyncDispose]();
    [this.#page, this.#frame, this.#picture, this.#wasClean] = [page, undefined, null, false];
    const onFrame = ({ data }: { data: Buffer }): void => {
      if (page !== this.#page) return;
      this.#frame = data;
      this.#onFrame();
    };
    await within(timeout, page.screencast.start({ onFrame, quality, size: page.viewportSize() ?? undefined }));
  }
}

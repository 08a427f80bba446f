import { restorePage, takeCheckpoint, type Checkpoint, type Cookies } from '../../browser/session/checkpoint.ts';
import { LiveBrowser } from '../../browser/session/live-browser.ts';
import { hasTypedInput } from '../../browser/session/typed-input.ts';
import type { Stored } from '../../contract/stored-run.ts';
import { abortable, within } from '../../core/async.ts';
import type { Sealed } from '../../core/cipher.ts';
import { asError, ignore } from '../../core/errors.ts';
import type { BrowserState } from '../../storage/flow-items.ts';
import { BrowserLost } from '../state/stops.ts';
import { contextOptionsOf, egressOf, type BrowserOwner } from './browser-options.ts';
import { PersistedState } from './persisted-state.ts';

const checkpointMs = 20_000;

/** What would be lost if the page were saved and reopened in another process. */
export type MoveLoss = 'nothing' | 'tabs' | 'typed input';

/** A flow's browser. It is launched when a step needs it, with the cookies and the page that the flow has saved. */
export class FlowBrowser implements AsyncDisposable {
  readonly #flow: BrowserOwner;
  #live: LiveBrowser | undefined;
  #savedCookies = '[]';
  #persisted: PersistedState | undefined;

  constructor(flow: BrowserOwner) {
    this.#flow = flow;
  }

  get live(): LiveBrowser | undefined {
    return this.#live;
  }

  async open(signal: AbortSignal): Promise<LiveBrowser> {
    if (this.#live?.hasDied) await this.close();
    if (this.#live) return this.#live;
    const { page, checkpoint: saved, cookies: savedCookies, node } = this.#flow.lease.flow;
    if (page === 'live') {
      throw new BrowserLost(
        saved ? 'The browser was closed with typed input on its page.' : 'The browser is gone, and its page with it.',
      );
    }
    const checkpoint = page === 'saved' && saved ? await this.#read<Checkpoint>(saved) : undefined;
    const own = {
      cookies: savedCookies && (await this.#read<Cookies>(savedCookies)),
      origins: checkpoint?.storage.origins,
    };
    this.#savedCookies = JSON.stringify(own.cookies ?? []);
    this.#persisted = PersistedState.of(this.#flow);
    const storage = (await this.#persisted?.startingState(own)) ?? {
      cookies: own.cookies ?? [],
      origins: own.origins ?? [],
    };
    const live = (this.#live = await this.#launch(storage));
    if (checkpoint) {
      await abortable(this.#restore(live, checkpoint), signal);
      this.#flow.events.emit({ type: 'browser.moved', node, url: checkpoint.url });
    }
    return live;
  }

  async stateToCommit(): Promise<Partial<BrowserState>> {
    if (!this.#live) return {};
    return { page: 'live', checkpoint: undefined, ...(await this.#changedCookies(this.#live)) };
  }

  async lossIfMoved(): Promise<MoveLoss> {
    const page = await this.#live?.page().catch(ignore);
    if (!page) return 'nothing';
    if (await within(checkpointMs, hasTypedInput(page)).catch(() => true)) return 'typed input';
    return page.context().pages().length > 1 ? 'tabs' : 'nothing';
  }

  /** Saves the page and closes the browser, if that loses no typed input and no tab. */
  async moveIfLossless(): Promise<void> {
    if ((await this.lossIfMoved()) === 'nothing' && (await this.#saveAs('saved'))) await this.close();
  }

  /** Saves what can be saved, because this process may be about to exit. */
  async save(): Promise<void> {
    const page = await this.#live?.page().catch(ignore);
    if (!page) return;
    const losesInput = await within(2000, hasTypedInput(page)).catch(() => true);
    const isFirstStep = this.#flow.lease.flow.page === 'blank';
    await this.#saveAs(isFirstStep ? 'blank' : losesInput ? 'live' : 'saved');
  }

  /** Saves nothing for a run that has completed or a branch that has ended, since neither can be resumed. */
  async saveForResume(): Promise<void> {
    const { flow: state, store } = this.#flow.lease;
    const ending = state.ending && (await store.values.read(state.ending));
    if (!ending || (ending.status !== 'completed' && !state.branch)) await this.save();
  }

  /** For `browser.persist`. It must come before the write that ends the flow, after which another run may begin. */
  async persist(): Promise<void> {
    const page = this.#persisted && (await this.#live?.page().catch(ignore));
    const storage =
      page && (await within(checkpointMs, page.context().storageState({ indexedDB: true })).catch(ignore));
    if (storage) await this.#persisted?.save(storage);
  }

  async close(): Promise<void> {
    const live = this.#live;
    this.#live = undefined;
    try {
      await live?.[Symbol.asyncDispose]();
    } catch (error) {
      this.#warn(`The browser did not close cleanly: ${asError(error).message}`);
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #saveAs(page: BrowserState['page']): Promise<boolean> {
    const live = this.#live;
    if (!live) return false;
    await within(checkpointMs, live.downloads.settled()).catch(ignore);
    const checkpoint = await within(checkpointMs, live.page().then(takeCheckpoint)).catch((error: unknown) => {
      this.#warn(`The page could not be saved: ${asError(error).message}`);
    });
    const saved = checkpoint ? { page, checkpoint: await this.#write(checkpoint) } : {};
    // Once the flow has ended, another run may hold its lock and be using the profile.
    if (checkpoint && !this.#flow.lease.flow.ending) await this.#persisted?.save(checkpoint.storage);
    await this.#flow.lease.apply({ ...saved, ...(await this.#changedCookies(live)) });
    return !!checkpoint;
  }

  async #changedCookies(live: LiveBrowser): Promise<Partial<BrowserState>> {
    const cookies = await live.cookies();
    if (!cookies || JSON.stringify(cookies) === this.#savedCookies) return {};
    if (!this.#flow.lease.flow.ending) await this.#persisted?.save({ cookies });
    const stored = await this.#write(cookies);
    this.#savedCookies = JSON.stringify(cookies);
    return { cookies: stored };
  }

  #launch(storage: Checkpoint['storage']): Promise<LiveBrowser> {
    const { services, files, secrets, events, lease } = this.#flow;
    return LiveBrowser.launch(
      {
        settings: services.browser,
        egress: egressOf(this.#flow),
        options: contextOptionsOf(this.#flow),
        saveDownload: async (name, content) => {
          const path = await files.addDownload(secrets.mask(name), content);
          events.emit({ type: 'browser.download', node: lease.flow.node, path });
          return path;
        },
        onBlocked: ({ target, error }) =>
          events.emit({ type: 'browser.refused', node: lease.flow.node, target, text: error.message }),
      },
      storage,
    );
  }

  async #restore(live: LiveBrowser, checkpoint: Checkpoint): Promise<void> {
    try {
      await restorePage(await live.page(), checkpoint);
    } catch (error) {
      throw new BrowserLost(
        `The saved page did not come back: ${live.failures.explain(asError(error).message.split('\n')[0] ?? '')}`,
      );
    }
  }

  #warn(text: string): void {
    this.#flow.events.emit({ type: 'browser.warning', node: null, text });
  }

  async #read<T extends Checkpoint | Cookies>(stored: Stored<Sealed<unknown>>): Promise<T> {
    const [{ cipher }, { store }] = [this.#flow.services, this.#flow.lease];
    return cipher.open(await store.values.read(stored), store.sealedAs.browserState) as T;
  }

  #write(value: Checkpoint | Cookies): Promise<Stored<Sealed<unknown>>> {
    const [{ cipher }, { store }] = [this.#flow.services, this.#flow.lease];
    return store.values.write(cipher.seal(value, store.sealedAs.browserState));
  }
}

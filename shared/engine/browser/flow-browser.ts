import { restorePage, takeCheckpoint, type Checkpoint } from '../../browser/session/checkpoint.ts';
import { LiveBrowser } from '../../browser/session/live-browser.ts';
import { hasTypedInput } from '../../browser/session/typed-input.ts';
import { abortable, within } from '../../core/async.ts';
import { asError, ignore } from '../../core/errors.ts';
import type { Sealed } from '../../credentials/cipher.ts';
import type { FlowItem } from '../../storage/run-items.ts';
import type { Stored } from '../../storage/values.ts';
import { contextOptionsOf, egressOf } from './browser-options.ts';
import type { Flow } from '../step/flow.ts';
import { KeptState } from './kept-state.ts';
import { BrowserLost } from '../state/stops.ts';

const checkpointMs = 20_000;

export type MoveLoss = 'nothing' | 'tabs' | 'typed input';

/** A flow's browser: opened when a step needs it, from whatever the flow's state says that it should show. */
export class FlowBrowser implements AsyncDisposable {
  readonly #flow: Flow;
  #live: LiveBrowser | undefined;
  #savedCookies = '[]';
  #kept: KeptState | undefined;

  constructor(flow: Flow) {
    this.#flow = flow;
  }

  get live(): LiveBrowser | undefined {
    return this.#live;
  }

  async open(signal: AbortSignal): Promise<LiveBrowser> {
    if (this.#live?.hasDied) await this.close();
    if (this.#live) return this.#live;
    const { page, checkpoint: saved, cookies: savedCookies, node } = this.#flow.state;
    if (page === 'live') {
      throw new BrowserLost(
        saved ? 'The browser was closed with typed input on its page.' : 'The browser is gone, and its page with it.',
      );
    }
    const checkpoint = page === 'saved' && saved ? await this.#read(saved) : undefined;
    const own = { cookies: savedCookies && (await this.#read(savedCookies)), origins: checkpoint?.storage.origins };
    this.#savedCookies = JSON.stringify(own.cookies ?? []);
    this.#kept = KeptState.of(this.#flow);
    const storage = (await this.#kept?.under(own)) ?? { cookies: own.cookies ?? [], origins: own.origins ?? [] };
    const live = (this.#live = await this.#launch(storage));
    if (checkpoint) {
      await abortable(this.#restore(live, checkpoint), signal);
      this.#flow.events.emit('browser.moved', node, { url: checkpoint.url });
    }
    return live;
  }

  /** What a commit must say about the browser. */
  async changes(): Promise<Partial<FlowItem>> {
    if (!this.#live) return {};
    return { page: 'live', checkpoint: undefined, ...(await this.#changedCookies(this.#live)) };
  }

  async lossOfAMove(): Promise<MoveLoss> {
    const page = await this.#live?.page().catch(ignore);
    if (!page) return 'nothing';
    if (await within(checkpointMs, hasTypedInput(page)).catch(() => true)) return 'typed input';
    return page.context().pages().length > 1 ? 'tabs' : 'nothing';
  }

  /** Saves the page and closes the browser, if that loses no typed input and no tab. */
  async moveIfLossless(): Promise<void> {
    if ((await this.lossOfAMove()) === 'nothing' && (await this.#saveAs('saved'))) await this.close();
  }

  /** Saves what can be saved, because this process may be about to leave. */
  async save(): Promise<void> {
    const page = await this.#live?.page().catch(ignore);
    if (!page) return;
    const losesInput = await within(2000, hasTypedInput(page)).catch(() => true);
    const isFirstStep = this.#flow.state.page === 'blank';
    await this.#saveAs(isFirstStep ? 'blank' : losesInput ? 'live' : 'saved');
  }

  /** A run that has completed cannot be resumed, nor can a branch that has ended. */
  async saveForResume(): Promise<void> {
    const { state, store } = this.#flow;
    const ending = state.ending && (await store.values.read(state.ending));
    if (!ending || (ending.status !== 'completed' && !state.branch)) await this.save();
  }

  /** Before the write that ends the flow, after which another run may begin. */
  async keepWithTheProfile(): Promise<void> {
    const page = this.#kept && (await this.#live?.page().catch(ignore));
    const storage =
      page && (await within(checkpointMs, page.context().storageState({ indexedDB: true })).catch(ignore));
    if (storage) await this.#kept?.save(storage);
  }

  async close(): Promise<void> {
    const live = this.#live;
    this.#live = undefined;
    try {
      await live?.[Symbol.asyncDispose]();
    } catch (error) {
      this.#flow.events.emit('browser.warning', null, {
        text: `The browser did not close cleanly: ${asError(error).message}`,
      });
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #saveAs(page: FlowItem['page']): Promise<boolean> {
    const live = this.#live;
    if (!live) return false;
    await within(checkpointMs, live.downloads.settled()).catch(ignore);
    const checkpoint = await within(checkpointMs, live.page().then(takeCheckpoint)).catch((error: unknown) => {
      this.#flow.events.emit('browser.warning', null, {
        text: `The page could not be saved: ${asError(error).message}`,
      });
    });
    const saved = checkpoint ? { page, checkpoint: await this.#write(checkpoint) } : {};
    // Once the flow has ended, its lock may be another run's.
    if (checkpoint && !this.#flow.state.ending) await this.#kept?.save(checkpoint.storage);
    await this.#flow.update({ ...saved, ...(await this.#changedCookies(live)) });
    return !!checkpoint;
  }

  async #changedCookies(live: LiveBrowser): Promise<Partial<FlowItem>> {
    const cookies = await live.cookies();
    if (!cookies || JSON.stringify(cookies) === this.#savedCookies) return {};
    if (!this.#flow.state.ending) await this.#kept?.save({ cookies });
    const stored = await this.#write(cookies);
    this.#savedCookies = JSON.stringify(cookies);
    return { cookies: stored };
  }

  #launch(storage: Checkpoint['storage']): Promise<LiveBrowser> {
    const { services, files, secrets, events } = this.#flow;
    return LiveBrowser.launch(
      {
        settings: services.browser,
        egress: egressOf(this.#flow),
        options: contextOptionsOf(this.#flow),
        saveDownload: async (name, content) => {
          const path = await files.addDownload(secrets.mask(name), content);
          events.emit('browser.download', this.#flow.state.node, { path });
          return path;
        },
        onRefusal: ({ target, error }) =>
          events.emit('browser.refused', this.#flow.state.node, { target, text: error.message }),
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

  async #read<T>(stored: Stored<Sealed<T>>): Promise<T> {
    const { services, store } = this.#flow;
    return services.cipher.open(await store.values.read(stored), `the browser state of run ${store.id}`);
  }

  #write<T>(value: T): Promise<Stored<Sealed<T>>> {
    const { services, store } = this.#flow;
    return store.values.write(services.cipher.seal(value, `the browser state of run ${store.id}`));
  }
}

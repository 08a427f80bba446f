import type { Page } from 'playwright-core';
import { PackagedProvider } from '../../browser/providers/packaged.ts';
import {
  readStorage,
  restorePage,
  savePage,
  takeCheckpoint,
  type Checkpoint,
  type Cookies,
} from '../../browser/session/checkpoint.ts';
import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import { readTabStorage, writeSessionStorage, type SessionStorage } from '../../browser/session/tab-storage.ts';
import type { Tabs } from '../../browser/session/tabs.ts';
import { hasTypedInput } from '../../browser/session/typed-input.ts';
import type { Stored } from '../../contract/stored-run.ts';
import { abortable, within } from '../../core/async.ts';
import type { Sealed } from '../../core/cipher.ts';
import { asError, errorCode, ignore, InputError, Stop } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { BrowserState } from '../../storage/flow-items.ts';
import { BrowserLost } from '../state/stops.ts';
import type { BrowserOwner } from './browser-options.ts';
import { FlowSession } from './flow-session.ts';
import { openBrowser, openRemote } from './open-browser.ts';
import { PersistedState } from './persisted-state.ts';

const [checkpointMs, typedInputMs] = [20_000, 10_000];

/** What would be lost if the page were saved and reopened in another process. A checkpoint's `losses` are page state. */
export type MoveLoss = 'nothing' | 'tabs' | 'page state' | 'typed input';

/** A flow's browser. It is opened when a step needs it, with the page that the flow has left there or has saved. */
export class FlowBrowser implements AsyncDisposable {
  /** Set if the workflow uses a remote browser. */
  readonly session: FlowSession | undefined;
  readonly #flow: BrowserOwner;
  #live: LiveBrowser | undefined;
  #savedCookies = '[]';
  #savedTabs = '';
  #persisted: PersistedState | undefined;
  /** Only a step can type, so once a page is found to have no typed input, that holds until the next step. */
  #hasNoTypedInput = false;

  constructor(flow: BrowserOwner) {
    this.#flow = flow;
    // A test's site exists only behind the packaged browser's proxy.
    const name = flow.harness?.simulation ? undefined : flow.workflow.browser.use;
    this.session = name === undefined ? undefined : new FlowSession(flow, name, (text) => this.#warn(text));
  }

  get live(): LiveBrowser | undefined {
    return this.#live;
  }

  /** The flow's page existed only in a browser that is gone. */
  get hasLostPage(): boolean {
    return this.#flow.lease.flow.page === 'live' && (!this.#live || this.#live.hasDied);
  }

  get isAttached(): boolean {
    return this.session !== undefined && this.#live?.hasDied === false;
  }

  /** Takes up the tabs that the flow has in a remote browser, if it has any. If they are gone, its session is ended. */
  async attach(): Promise<void> {
    const [{ session }, { tabs: stored, node }] = [this, this.#flow.lease.flow];
    if (!session || !stored || this.isAttached) return;
    const hasCrashed = this.#live?.hasCrashed;
    await this.close();
    const tabs = await this.#read<Tabs>(stored);
    let why = hasCrashed ? 'Its page has crashed.' : 'Its session has ended.';
    try {
      const remote = hasCrashed ? undefined : await session.rejoin();
      this.#live = remote && (await openRemote(this.#flow, remote, { tabs, warn: this.#warnWhileOpen }));
    } catch (error) {
      // A bad setting or a full disk can be mended, and the page should still be there then.
      const isOurs = error instanceof InputError || asError(error).name === 'CredentialError' || errorCode(error);
      if (error instanceof Stop || isOurs) throw error;
      why = asError(error).message;
    }
    if (!this.#live) {
      await session.end();
      return this.#warn(`The page in the browser "${session.name}" is gone. ${why}`, node);
    }
    [this.#savedCookies, this.#savedTabs, this.#hasNoTypedInput] = ['', JSON.stringify(tabs), false];
    this.#persisted = PersistedState.of(this.#flow);
    await this.#persisted?.startingState({});
    const text = `Attached to the page in the browser "${session.name}".`;
    this.#flow.events.emit({ type: 'browser.attached', node, browser: session.name, text });
  }

  /** After a step has lost the browser. Returns true if only the connection was lost, and the page is back. */
  async reattach(): Promise<boolean> {
    if (this.#live?.hasCrashed) await this.discard();
    await this.close();
    await this.attach();
    return this.isAttached;
  }

  /** Gives up the page, wherever it is. */
  async discard(): Promise<void> {
    await this.close();
    await this.session?.end();
  }

  async open(signal: AbortSignal): Promise<LiveBrowser> {
    this.#hasNoTypedInput = false;
    await this.#live?.memory.freed;
    await this.attach();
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
      sessionStorage: checkpoint?.sessionStorage,
    };
    this.#savedCookies = JSON.stringify(own.cookies ?? []);
    this.#persisted = PersistedState.of(this.#flow);
    const { cookies = [], origins = [], sessionStorage = {} } = (await this.#persisted?.startingState(own)) ?? own;
    const live = (this.#live = await this.#start({ cookies, origins }));
    const losses = await abortable(this.#restore(live, sessionStorage, checkpoint), signal);
    // From this write on, another process attaches to the context.
    if (this.session) await this.#flow.lease.apply(await this.changedTabs());
    if (checkpoint) this.#flow.events.emit({ type: 'browser.moved', node, url: checkpoint.url });
    if (losses.length > 0) {
      const remedy = 'If this step needs that, do its work in the step before, or have it set the page up again.';
      this.#warn(`The page was moved to a new browser, which lost ${losses.join('; ')}. ${remedy}`, node);
    }
    return live;
  }

  async stateToCommit(): Promise<Partial<BrowserState>> {
    if (!this.#live) return {};
    for (const page of this.#live.context.pages()) this.#live.glyphs.check(page);
    const changes = await Promise.all([this.#changedCookies(this.#live), this.changedTabs()]);
    return { page: 'live', checkpoint: undefined, ...changes[0], ...changes[1] };
  }

  async changedTabs(): Promise<Partial<BrowserState>> {
    const tabs = this.isAttached ? this.#live?.tabs : undefined;
    if (!tabs || (JSON.stringify(tabs) === this.#savedTabs && this.#flow.lease.flow.tabs)) return {};
    this.#savedTabs = JSON.stringify(tabs);
    return { tabs: await this.#write(tabs) };
  }

  async hasTypedInput(): Promise<boolean> {
    const page = await this.#live?.page().catch(ignore);
    return page !== undefined && this.#losesInput(page);
  }

  async lossIfMoved(): Promise<MoveLoss> {
    const page = await this.#live?.page().catch(ignore);
    if (!page || this.session) return 'nothing';
    if (await this.#losesInput(page)) return 'typed input';
    if (page.context().pages().length > 1) return 'tabs';
    const saved = await within(checkpointMs, savePage(page)).catch(ignore);
    return saved?.losses.length === 0 ? 'nothing' : 'page state';
  }

  /** Saves the page and closes the browser, if that is known to lose nothing. */
  async moveIfLossless(): Promise<void> {
    if (this.session) await this.save().then(() => this.close());
    else if ((await this.lossIfMoved()) === 'nothing' && (await this.#saveAs('saved'))) await this.close();
  }

  /** Saves what can be saved, because this process may be about to exit. */
  async save(): Promise<void> {
    const page = await this.#live?.page().catch(ignore);
    if (!page) return;
    const losesInput = await this.#losesInput(page);
    const isFirstStep = this.#flow.lease.flow.page === 'blank';
    await this.#saveAs(isFirstStep ? 'blank' : losesInput ? 'live' : 'saved');
  }

  /** Saves nothing for a run that has completed or a branch that has ended, since neither can be resumed. */
  async saveForResume(): Promise<void> {
    const { flow: state, store } = this.#flow.lease;
    const ending = state.ending && (await store.values.read(state.ending));
    if (!ending || (ending.status !== 'completed' && !state.branch)) await this.save();
  }

  /**
   * Stores what outlives the flow: its last downloads, and the state for `browser.persist`.
   * It must come before the write that ends the flow, after which another run may begin.
   */
  async persist(): Promise<void> {
    await this.#live?.glyphs.settled();
    if (this.#live) await this.#finishDownloads(this.#live);
    const page = this.#persisted?.mayWrite && (await this.#live?.page().catch(ignore));
    if (!page) return;
    const remedy = 'The next run may have to sign in again.';
    const reading = readTabStorage(page).then(async (tab) => ({ ...tab, storage: await readStorage(page) }));
    const state = await within(checkpointMs, reading).catch((error: unknown) => {
      this.#warn(`browser.persist could not read the browser's storage: ${asError(error).message} ${remedy}`);
    });
    if (!state) return;
    await this.#saveToProfile(state);
    if (state.losses.length > 0) this.#warn(`browser.persist cannot keep ${state.losses.join('; ')}. ${remedy}`);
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

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
    await this.session?.leave();
  }

  /** A page that does not answer may hold anything. */
  async #losesInput(page: Page): Promise<boolean> {
    this.#hasNoTypedInput ||= !(await within(typedInputMs, hasTypedInput(page)).catch(() => true));
    return !this.#hasNoTypedInput;
  }

  async #finishDownloads({ downloads }: LiveBrowser): Promise<void> {
    await within(checkpointMs, downloads.settled()).catch(ignore);
    for (const name of downloads.namesInProgress)
      this.#warn(
        `The download "${name}" is not finished, and ends with the browser. Await download.path() in its script.`,
      );
  }

  async #saveToProfile({ storage, sessionStorage }: Pick<Checkpoint, 'storage' | 'sessionStorage'>): Promise<void> {
    await this.#persisted?.save(storage.cookies, { origins: storage.origins, sessionStorage });
  }

  async #saveAs(page: BrowserState['page']): Promise<boolean> {
    const live = this.#live;
    if (!live) return false;
    await this.#finishDownloads(live);
    const checkpoint = await within(checkpointMs, live.page().then(takeCheckpoint)).catch((error: unknown) => {
      this.#warn(`The page could not be saved: ${asError(error).message}`);
    });
    const saved = checkpoint ? { page, checkpoint: await this.#write(checkpoint) } : {};
    // Once the flow has ended, another run may hold its lock and be using the profile.
    if (checkpoint && !this.#flow.lease.flow.ending) await this.#saveToProfile(checkpoint);
    await this.#flow.lease.apply(saved, await this.#changedCookies(live), await this.changedTabs());
    return !!checkpoint;
  }

  async #changedCookies(live: LiveBrowser): Promise<Partial<BrowserState>> {
    const cookies = await live.cookies();
    if (!cookies || JSON.stringify(cookies) === this.#savedCookies) return {};
    if (!this.#flow.lease.flow.ending) await this.#persisted?.save(cookies);
    const stored = await this.#write(cookies);
    this.#savedCookies = JSON.stringify(cookies);
    return { cookies: stored };
  }

  async #start(storageState: Checkpoint['storage']): Promise<LiveBrowser> {
    const [{ session }, { services, harness, events, lease }] = [this, this.#flow];
    const opening = { storageState, warn: this.#warnWhileOpen };
    if (!session) return openBrowser(this.#flow, new PackagedProvider(services.browser), opening);
    if (harness?.interceptor)
      throw new InputError("A remote browser's traffic cannot be recorded. Remove browser.use to save a test.");
    if (services.browser.headed) this.#warn('A remote browser has no window here. Watch it in the console.');
    const live = await openRemote(this.#flow, await session.start(), opening);
    const text = `Using the browser "${session.name}".`;
    events.emit({ type: 'browser.opened', node: lease.flow.node, browser: session.name, text });
    return live;
  }

  /** A browser that is being closed can outlast its flow's events. */
  readonly #warnWhileOpen = (text: string, node?: string): void => {
    if (this.#live) this.#warn(text, node);
  };

  /** Returns what did not come back. */
  async #restore(live: LiveBrowser, sessionStorage: SessionStorage, checkpoint?: Checkpoint): Promise<string[]> {
    try {
      const page = await live.page();
      await writeSessionStorage(page, sessionStorage);
      return checkpoint ? await restorePage(page, checkpoint) : [];
    } catch (error) {
      throw new BrowserLost(
        `The saved page did not come back: ${live.failures.explain(asError(error).message.split('\n')[0] ?? '')}`,
      );
    }
  }

  #warn(text: string, node: string | null = null): void {
    const { events, secrets } = this.#flow;
    events.emit({ type: 'browser.warning', node, text: cutText(secrets.mask(text), limits.errorTextBytes) });
  }

  async #read<T extends Checkpoint | Cookies | Tabs>(stored: Stored<Sealed<unknown>>): Promise<T> {
    const [{ cipher }, { store }] = [this.#flow.services, this.#flow.lease];
    return cipher.open(await store.values.read(stored), store.sealedAs.browserState) as T;
  }

  #write(value: Checkpoint | Cookies | Tabs): Promise<Stored<Sealed<unknown>>> {
    const [{ cipher }, { store }] = [this.#flow.services, this.#flow.lease];
    return store.values.write(cipher.seal(value, store.sealedAs.browserState));
  }
}

import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import type { Browser, BrowserContext, BrowserContextOptions, Page } from 'playwright-core';
import { within } from '../../core/async.ts';
import { asError, ignore } from '../../core/errors.ts';
import { shiftDate } from '../../core/shift-date.ts';
import { agentFor } from '../../network/agents.ts';
import type { Egress } from '../../network/dial.ts';
import type { FailedConnection } from '../../network/proxy.ts';
import { setApiAgents } from '../../playwright/host/api-agents.ts';
import { interruptPage } from '../../playwright/host/page.ts';
import type { BrowserProvider } from '../providers/provider.ts';
import type { Cookies } from './checkpoint.ts';
import { ConnectionFailures } from './connection-failures.ts';
import { Downloads, type SaveDownload } from './downloads.ts';
import { behaveAsPackaged } from './full-chrome.ts';
import { MissingGlyphs } from './missing-glyphs.ts';
import { PageMemory } from './page-memory.ts';
import { Submits } from './submits.ts';
import { describeTabs, restoreTabs, type Tabs } from './tabs.ts';
import { Traffic } from './traffic.ts';
import { noteEditedFields } from './typed-input.ts';

export interface BrowserConfig {
  provider: BrowserProvider;
  trace: boolean | undefined;
  /** How the tabs of a remote browser were set up, if it has some. */
  tabs?: Tabs | undefined;
  egress: Egress;
  options: BrowserContextOptions;
  /** How far ahead the date is for pages. */
  dateOffsetMs?: number | undefined;
  saveDownload: SaveDownload;
  onBlocked: (failure: FailedConnection) => void;
  onMissingGlyphs: (characters: string) => Promise<void>;
  warn: (text: string) => void;
}

/** One flow's context in a Chromium, as this process drives it. It stays open from step to step. */
export class LiveBrowser implements AsyncDisposable {
  readonly downloads: Downloads;
  readonly failures: ConnectionFailures;
  readonly glyphs: MissingGlyphs;
  readonly memory: PageMemory;
  readonly submits = new Submits();
  readonly traffic = new Traffic();
  readonly #resources = new AsyncDisposableStack();
  readonly #crashed = new WeakSet<Page>();
  #browser!: Browser;
  #context!: BrowserContext;
  #page!: Page;

  private constructor(config: BrowserConfig) {
    this.downloads = new Downloads(config.saveDownload, config.warn);
    this.glyphs = new MissingGlyphs(config.onMissingGlyphs);
    this.memory = new PageMemory(config.warn);
    this.failures = new ConnectionFailures(config.onBlocked);
  }

  static async open(config: BrowserConfig): Promise<LiveBrowser> {
    const live = new LiveBrowser(config);
    try {
      await live.#open(config);
      return live;
    } catch (error) {
      await live[Symbol.asyncDispose]();
      throw error;
    }
  }

  get chromium(): Browser {
    return this.#browser;
  }

  get context(): BrowserContext {
    return this.#context;
  }

  get hasDied(): boolean {
    return !this.#browser.isConnected() || this.hasCrashed;
  }

  get hasCrashed(): boolean {
    return this.#crashed.has(this.#page);
  }

  get tabs(): Tabs {
    return describeTabs(this.#page);
  }

  /** Returns the last script's page. If that was closed, returns the newest open page or a new one. */
  async page(): Promise<Page> {
    await this.memory.freed;
    if (this.#page.isClosed()) this.#page = this.#context.pages().at(-1) ?? (await this.#context.newPage());
    return this.#page;
  }

  /** Returns undefined if the browser no longer responds. */
  cookies(): Promise<Cookies | undefined> {
    return within(10_000, this.#context.cookies()).catch(ignore);
  }

  /** Unblocks the page, which a failed script may have left in a loop. Returns false if the browser is gone. */
  async recover(): Promise<boolean> {
    if (!(await this.cookies())) return false;
    const page = await this.page();
    const responds = (ms: number): Promise<boolean> =>
      within(ms, page.evaluate('true')).then(Boolean, (error: unknown) => {
        // A navigation interrupts the evaluation, but it also shows that the page is responsive.
        return asError(error).message.includes('context was destroyed');
      });
    if (await responds(1500)) return true;
    await within(2000, interruptPage(page)).catch(ignore);
    if (!(await responds(3000))) await within(5000, page.close()).catch(ignore);
    return true;
  }

  beforeClosing(work: () => Promise<void>): void {
    this.#resources.defer(work);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#resources.disposeAsync();
  }

  async #open(config: BrowserConfig): Promise<void> {
    const { provider, egress, options, dateOffsetMs, saveDownload, warn } = config;
    const [resources, { submits }] = [this.#resources, this];
    const scratch = await fs.mkdtemp(path.join(os.tmpdir(), 'browser-'));
    resources.defer(() => fs.rm(scratch, { recursive: true, force: true, maxRetries: 5 }));
    const onFailure = (failure: FailedConnection): void => this.failures.add(failure);
    const opened = await provider.open({ options, egress, submits, scratch, resources, onFailure, warn });
    this.#browser = opened.browser;
    this.#context = opened.context;
    this.downloads.transfers = opened.transfers;
    const { signal: closed } = this.#resources.adopt(new AbortController(), (controller) => controller.abort());
    setApiAgents(this.#context, (protocol) => agentFor(protocol, egress, closed, onFailure));
    this.submits.watch(this.#context);
    this.traffic.watch(this.#context);
    this.failures.watch(this.#context);
    this.#context.on('page', (page) => {
      page.on('download', (download) => this.downloads.capture(download));
      page.on('crash', () => this.#crashed.add(page));
    });
    if (opened.kill) resources.use(this.memory.watch(this.#browser, opened.kill));
    await this.#context.addInitScript(noteEditedFields);
    if (dateOffsetMs) await this.#context.addInitScript(shiftDate, dateOffsetMs);
    if (!opened.isPackaged) await behaveAsPackaged(this.#browser, this.#context);
    if (config.trace) {
      await this.#context.tracing.start({ screenshots: true, snapshots: true });
      this.#resources.defer(async () => {
        const file = path.join(scratch, 'trace.zip');
        if (!this.#browser.isConnected()) return;
        await within(60_000, this.#context.tracing.stop({ path: file }));
        await saveDownload('trace.zip', { file });
      });
    }
    const pages = (await opened.adoptTabs?.()) ?? [];
    const current = config.tabs && (await within(30_000, restoreTabs(pages, config.tabs)));
    this.#page = current ?? pages.at(-1) ?? (await this.#context.newPage());
  }
}

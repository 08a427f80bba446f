// The model's access to the browser. It is a Playwright client behind the same guard that scripts go through.
import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dialog, Locator, Page, Request } from 'playwright-core';
import { Guard } from '../browser/guard/guard.ts';
import type { DownloadOutcome } from '../browser/session/downloads.ts';
import type { LiveBrowser } from '../browser/session/live-browser.ts';
import type { ActionEffects } from '../contract/actions.ts';
import { asError, ignore, StepwrightError } from '../core/errors.ts';
import { cutText } from '../core/text.ts';
import type { Secrets } from '../credentials/secrets.ts';
import { isSafeMethod } from '../network/submits.ts';
import { HostClient } from '../playwright/host/client.ts';
import type { BrowserRequest } from '../sandbox/messages.ts';
import { takeSnapshot } from './page-capture.ts';
import { PageView } from './page-view.ts';
import type { SecretFilter } from './secret-filter.ts';
import { Snapshot } from './snapshot.ts';
import { UnlistedElements } from './unlisted-elements.ts';

const [actionMs, navigationMs, settleMs] = [10_000, 30_000, 5000];

export interface AgentPageHost {
  browser: LiveBrowser;
  secrets: Secrets;
  secretFilter: SecretFilter;
  beforeOutwardCall(): Promise<void>;
}

export interface Acted {
  effects: ActionEffects;
  failure: Error | undefined;
  downloads: DownloadOutcome[];
}

export class AgentPage implements AsyncDisposable {
  readonly view: PageView;
  readonly unlisted = new UnlistedElements();
  readonly #host: AgentPageHost;
  readonly #client: HostClient;
  readonly #guard: Guard;
  readonly #loading = new Set<Request>();
  #page!: Page;
  #dialog: Dialog | undefined;
  #dialogOpens = Promise.withResolvers<undefined>();
  /** This is the action that is waiting for the open dialog to be answered. */
  #blockedAction: Promise<unknown> | undefined;
  #effects: ActionEffects = { sent: [], downloads: [], openedTab: false };
  #snapshot = new Snapshot('');

  private constructor(host: AgentPageHost, page: Page, stop: (reason: Error) => void) {
    this.#host = host;
    this.view = new PageView(host.secretFilter);
    this.#client = new HostClient(page, (json) =>
      this.#guard.receive({ params: {}, ...JSON.parse(json) } as BrowserRequest, json.length),
    );
    // Taking a snapshot has no side effects, so only `act` reports an outward call.
    this.#guard = new Guard(host.browser, page, host.secrets, {
      beforeOutwardCall: async () => undefined,
      send: (message) => this.#client.receive(message),
      stop,
    });
  }

  static async open(host: AgentPageHost, stop: (reason: Error) => void): Promise<AgentPage> {
    const agentPage = new AgentPage(host, await host.browser.page(), stop);
    agentPage.#page = await agentPage.#client.page(agentPage.#guard.pageGuid);
    agentPage.#listen();
    return agentPage;
  }

  get tabs(): Page[] {
    return this.#page.context().pages();
  }

  get page(): Page {
    if (this.#page.isClosed()) this.switchTo(this.tabs.at(-1) ?? this.#page);
    return this.#page;
  }

  get dialog(): Dialog | undefined {
    return this.#dialog;
  }

  /** Returns the snapshot that was taken last. */
  get snapshot(): Snapshot {
    return this.#snapshot;
  }

  switchTo(page: Page): void {
    this.#page = page;
    this.#snapshot = new Snapshot('');
  }

  /** Takes a new snapshot. It is empty while a dialog is open. */
  async look(): Promise<Snapshot> {
    if (this.tabs.length === 0) this.switchTo(await this.#page.context().newPage());
    const taken = this.#dialog
      ? undefined
      : await this.#unlessDialogOpens(takeSnapshot(this.page, this.#host.secretFilter, actionMs));
    return (this.#snapshot = taken ?? new Snapshot(''));
  }

  /** Takes a new snapshot, and returns all of it, with the elements that it leaves out. */
  async wholeText(): Promise<string> {
    const { text } = await this.look();
    const unlisted = this.#dialog ? undefined : await this.#unlessDialogOpens(this.unlisted.describe(this.page));
    return [text, unlisted].filter(Boolean).join('\n');
  }

  /** Takes a new snapshot, and returns the part of it that the model is to see in this turn. */
  async refreshSnapshot(): Promise<{ text: string }> {
    const whole = await this.wholeText();
    const { page, tabs } = this;
    const otherTabs = tabs.flatMap((tab) => (tab === page ? [] : tab.url()));
    return { text: whole && this.view.show(whole, page.url(), otherTabs) };
  }

  element(ref: string): Locator {
    if (this.#snapshot.lineOf(ref)) return this.page.locator(`aria-ref=${ref}`);
    throw new StepwrightError(
      'UnknownRef',
      `The current page has no element with the ref "${cutText(ref, 40)}". Use one from its snapshot.`,
    );
  }

  /** Runs an action and waits until the page settles or opens a dialog. A failed action can have effects too. */
  async act(action: () => Promise<unknown>, check?: () => Promise<unknown>): Promise<Acted> {
    await this.#host.beforeOutwardCall();
    const effects = this.beginEffects();
    const acting = action().then(() => undefined, asError);
    let failure = await this.#unlessDialogOpens(acting);
    if (this.#dialog) this.#blockedAction ??= acting;
    else await this.#unlessDialogOpens(this.settle());
    if (check && !failure && !this.#dialog)
      failure = await this.#unlessDialogOpens(check().then(() => undefined, asError));
    const downloads = await this.takeDownloads();
    effects.downloads = downloads.flatMap(({ path }) => (path === undefined ? [] : [posix.basename(path)]));
    return { effects, failure, downloads };
  }

  /** Returns the effects of whatever is done from now on, which fill as they happen. */
  beginEffects(): ActionEffects {
    return (this.#effects = { sent: [], downloads: [], openedTab: false });
  }

  /** Waits for `work`, unless it opens a dialog, which blocks it until that is answered. */
  async untilDialog(work: Promise<unknown>): Promise<void> {
    await Promise.race([work, this.#dialogOpens.promise]);
    work.catch(ignore);
  }

  /** Waits for the downloads in progress, and returns the outcomes that the model has not been told yet. */
  takeDownloads(): Promise<DownloadOutcome[]> {
    return this.#host.browser.downloads.takeOutcomes();
  }

  async answerDialog(answer: (dialog: Dialog) => Promise<void>): Promise<void> {
    const [dialog, blockedAction] = [this.#dialog, this.#blockedAction];
    if (!dialog) throw new Error('No dialog is open.');
    this.#dialog = this.#blockedAction = undefined;
    try {
      await answer(dialog);
    } catch (error) {
      // If the guard rejected a credential in the answer, the dialog is still open.
      if (asError(error).name === 'CredentialError') [this.#dialog, this.#blockedAction] = [dialog, blockedAction];
      throw error;
    }
    await blockedAction;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#guard.close({ hasFailed: false });
    this.#client[Symbol.dispose]();
  }

  #listen(): void {
    const context = this.#page.context();
    context.setDefaultTimeout(actionMs);
    context.setDefaultNavigationTimeout(navigationMs);
    context
      .on('page', () => (this.#effects.openedTab = true))
      .on('dialog', (dialog) => {
        this.#dialog = dialog;
        this.#dialogOpens.resolve(undefined);
        this.#dialogOpens = Promise.withResolvers();
      })
      .on('request', (request) => {
        if (['document', 'xhr', 'fetch'].includes(request.resourceType())) this.#loading.add(request);
        if (!isSafeMethod(request.method()) && this.#effects.sent.length < 10)
          this.#effects.sent.push(`${request.method()} ${cutText(request.url(), 500)}`);
      })
      .on('requestfinished', (request) => this.#loading.delete(request))
      .on('requestfailed', (request) => this.#loading.delete(request));
  }

  /** Stops waiting for `work` when a dialog opens, because a dialog blocks every call to the page. */
  #unlessDialogOpens<T>(work: Promise<T>): Promise<T | undefined> {
    work.catch(ignore);
    return this.#dialog ? Promise.resolve(undefined) : Promise.race([work, this.#dialogOpens.promise]);
  }

  async settle(): Promise<void> {
    const giveUpAt = Date.now() + settleMs;
    for (let idlePolls = 0; idlePolls < 2 && Date.now() < giveUpAt;) {
      await sleep(50);
      idlePolls = this.#loading.size > 0 ? 0 : idlePolls + 1;
    }
    // Pending requests are forgotten, so one that never ends delays only this action.
    this.#loading.clear();
    await this.page.waitForLoadState('load', { timeout: settleMs }).catch(ignore);
  }
}

export function describeDownload({ path, error }: DownloadOutcome): string {
  return error ? error.message : `The file ${posix.basename(path)} was saved in downloads/.`;
}

import path from 'node:path';
import type { ConnectOverCDPTransport } from 'playwright-core';
import { within } from '../../../core/async.ts';
import { asError, ignore } from '../../../core/errors.ts';
import { matchClientHints } from '../../../playwright/host/client-hints.ts';
import { adoptTabs, forgetDefaultContext } from '../../../playwright/host/remote.ts';
import { playwright } from '../../../playwright/host/server.ts';
import type { BrowserProvider, BrowserRequest, OpenBrowser } from '../provider.ts';
import { keepBlobs } from './blobs.ts';
import { connectMs, type CdpConnection, type CdpMessage } from './connection.ts';
import { RemoteDownloads } from './downloads.ts';
import { RemoteRequests, type PausedRequest } from './requests.ts';
import { ResendWatch } from './resends.ts';
import { setInputFiles } from './uploads.ts';

export interface RemoteContext {
  connection: CdpConnection;
  contextId: string;
  /** Set if the context has tabs already: the ids of those that are known, oldest first. */
  tabIds?: string[] | undefined;
}

/** A context in a browser that runs elsewhere. Closing it ends only the connection, and its tabs stay as they are. */
export class RemoteProvider implements BrowserProvider {
  readonly #remote: RemoteContext;

  constructor(remote: RemoteContext) {
    this.#remote = remote;
  }

  async open(request: BrowserRequest): Promise<OpenBrowser> {
    const [{ connection, tabIds }, { options, scratch, resources }] = [this.#remote, request];
    resources.use(connection);
    const artifactsDir = path.join(scratch, 'artifacts');
    const relay = new Relay(this.#remote, request, artifactsDir);
    resources.defer(() => relay.downloads.cancel());
    await within(connectMs, relay.requests.enable());
    const browser = await playwright().chromium.connectOverCDP(relay, { noDefaults: true, artifactsDir });
    forgetDefaultContext(browser);
    if (options.userAgent) matchClientHints(browser);
    const context = await within(2 * connectMs, browser.newContext(options));
    relay.downloads.context = context;
    await context.addInitScript(keepBlobs);
    const opened = { browser, context, isPackaged: false, transfers: relay.downloads };
    if (!tabIds) return opened;
    return {
      ...opened,
      adoptTabs: () =>
        within(
          2 * connectMs,
          adoptTabs(context, tabIds, () => relay.showTabs()),
        ),
    };
  }
}

/** Stands between Playwright and the connection, and gives it the flow's lasting context when it asks for a new one. */
class Relay implements ConnectOverCDPTransport {
  onmessage?: (message: object) => void;
  onclose?: () => void;
  readonly downloads: RemoteDownloads;
  readonly requests: RemoteRequests;
  readonly #remote: RemoteContext;
  readonly #resends: ResendWatch;
  readonly #refreshing: Promise<unknown>[] = [];
  #autoAttach: object | undefined;

  constructor(remote: RemoteContext, request: BrowserRequest, artifactsDir: string) {
    const { connection } = (this.#remote = remote);
    this.downloads = new RemoteDownloads(connection, artifactsDir, request.warn, (event) => this.#deliver(event));
    this.requests = new RemoteRequests(connection, request, this.downloads);
    this.#resends = new ResendWatch(request.submits, request.warn);
    connection.onMessage = (message) => this.#receive(message);
    connection.signal.addEventListener('abort', () => setImmediate(() => this.onclose?.()));
  }

  send(message: CdpMessage): void {
    const [{ id, sessionId, method, params = {} }, { connection, contextId, tabIds }] = [message, this.#remote];
    const reply = (content: CdpMessage): void => this.#deliver({ id, sessionId, ...content });
    switch (method) {
      case 'Target.createBrowserContext':
        return reply({ result: { browserContextId: contextId } });
      case 'Target.setAutoAttach':
        if (sessionId || !tabIds) break;
        // The tabs get the context's settings as they are attached, so that waits until the context has them all.
        this.#autoAttach = params;
        return reply({ result: {} });
      case 'Browser.setDownloadBehavior':
        // The browser still announces each download, and keeps nothing of it on its own disk.
        return connection.post({ ...message, params: { ...params, behavior: 'deny', downloadPath: undefined } });
      case 'Browser.cancelDownload':
        this.downloads.cancelOne((params as { guid: string }).guid);
        return reply({ result: {} });
      case 'DOM.setFileInputFiles':
        return void setInputFiles(connection, sessionId, params as Parameters<typeof setInputFiles>[2]).then(
          () => reply({ result: {} }),
          (error: unknown) => reply({ error: { message: asError(error).message } }),
        );
    }
    connection.post(message);
  }

  close(): void {
    this.#remote.connection.close();
  }

  async showTabs(): Promise<void> {
    const { connection } = this.#remote;
    await connection.call('Target.setAutoAttach', this.#autoAttach);
    // Some versions of Chromium report the tabs only after that reply.
    await connection.call('Target.getTargetInfo');
    await Promise.all(this.#refreshing.splice(0));
  }

  #receive(message: CdpMessage): void {
    const { sessionId, method, params } = message;
    if (!sessionId && method === 'Fetch.requestPaused') return this.requests.decide(params as PausedRequest);
    if (method === 'Browser.downloadProgress') return;
    if (method === 'Target.attachedToTarget') this.#onTarget(params as AttachedTarget);
    this.#resends.note(message);
    this.#deliver(message);
    if (method === 'Browser.downloadWillBegin') this.downloads.begin(params as Parameters<RemoteDownloads['begin']>[0]);
  }

  #onTarget({ sessionId, targetInfo, waitingForDebugger }: AttachedTarget): void {
    if (targetInfo.browserContextId !== this.#remote.contextId) return this.requests.leaveAlone(targetInfo.targetId);
    if (!this.#autoAttach || waitingForDebugger) return;
    this.#resends.noteOpenPage(targetInfo.url);
    this.#refreshing.push(this.requests.coverExisting(sessionId).catch(ignore));
  }

  /** Playwright expects each message in a task of its own, so that the promises of one settle before the next. */
  #deliver(message: CdpMessage): void {
    setImmediate(() => this.onmessage?.(message));
  }
}

interface AttachedTarget {
  sessionId: string;
  targetInfo: { targetId: string; url: string; browserContextId?: string };
  waitingForDebugger: boolean;
}

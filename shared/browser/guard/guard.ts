import type { Page } from 'playwright-core';
import { Serial } from '../../core/async.ts';
import { asError } from '../../core/errors.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import { ProtocolConnection, type ServerMessage } from '../../playwright/host/connection.ts';
import { checkApiRequests, checkElementsOf, routedRequest } from '../../playwright/host/destinations.ts';
import { watchRequests } from '../../playwright/host/page.ts';
import type { BrowserRequest } from '../../sandbox/messages.ts';
import { home } from '../../system/files/paths.ts';
import type { LiveBrowser } from '../session/live-browser.ts';
import { CallBudget } from './budget.ts';
import { destinationsOf } from './destinations.ts';
import { forScript } from './incoming.ts';
import { fillCall, Refusal } from './outgoing.ts';
import { ruleFor } from './rules.ts';
import type { Trail } from './trail.ts';

export interface GuardedScript {
  /** Awaited before each call leaves. A throw ends the script. */
  beforeOutwardCall(): Promise<void>;
  send(message: ServerMessage): void;
  stop(reason: Error): void;
  trail?: Trail;
}

/** Stands between one script and the live browser. The script is hostile, and so is the page. */
export class Guard {
  readonly #browser: LiveBrowser;
  readonly #secrets: Secrets;
  readonly #script: GuardedScript;
  readonly #connection: ProtocolConnection;
  readonly #budget: CallBudget = new CallBudget((error) => this.#script.stop(error));
  readonly #inOrder = new Serial();
  readonly #watches = new DisposableStack();
  readonly #boundInRequests = new Set<string>();
  #isClosed = false;

  constructor(browser: LiveBrowser, page: Page, secrets: Secrets, script: GuardedScript) {
    this.#browser = browser;
    this.#secrets = secrets;
    this.#script = script;
    this.#connection = new ProtocolConnection(browser.chromium, page, (message) => this.#answer(message));
    // A redirect repeats a request's headers, and may repeat its body, at another origin.
    this.#watches.use(
      checkApiRequests(page.context(), (url, content, method) => {
        if (this.#boundInRequests.size > 0)
          secrets.checkDestination(secrets.keysIn(content).intersection(this.#boundInRequests), url);
        script.trail?.noteRequest(method, url);
      }),
    );
    this.#watches.use(
      watchRequests(page.context(), (request) => script.trail?.noteRequest(request.method(), request.url())),
    );
  }

  get pageGuid(): string {
    return this.#connection.pageGuid;
  }

  get waitingAt(): CallBudget['waitingAt'] {
    return this.#budget.waitingAt;
  }

  receive(request: BrowserRequest, size: number): void {
    const { id, method, params, metadata } = request;
    if (method === '__abort__') {
      const { id: abortedId, reason } = params;
      void this.#inOrder.run(() => this.#connection.abort(abortedId, reason));
      return;
    }
    this.#budget.open(id, size, metadata.location);
    this.#inOrder
      .run(() => this.#admit({ ...request, id }))
      .catch((error: unknown) => this.#script.stop(asError(error)));
  }

  /** No call of the script reaches the browser after this, and those on their way are cancelled. */
  async close({ hasFailed }: { hasFailed: boolean }): Promise<void> {
    this.#isClosed = true;
    this.#budget[Symbol.dispose]();
    await this.#connection.close({ abortRoutes: hasFailed });
    this.#watches.dispose();
  }

  async #admit(request: BrowserRequest & { id: string }): Promise<void> {
    if (this.#isClosed) return;
    const { id, guid, method, params } = request;
    const target = this.#connection.find(guid);
    if (!target) {
      this.#fail(
        id,
        Object.assign(new Error('Target page, context or browser has been closed'), { name: 'TargetClosedError' }),
      );
      return;
    }
    this.#budget.charge(`${target.type}.${method}`, params);
    if (target.type !== 'Root') await this.#script.beforeOutwardCall();
    this.#script.trail?.begin(id, target.type, request);
    // Not awaited: a call may wait for one that the script makes later.
    this.#perform(request, target).catch((error: unknown) => this.#fail(id, asError(error)));
  }

  async #perform(request: BrowserRequest & { id: string }, target: { type: string; object: unknown }): Promise<void> {
    const { id, guid, method } = request;
    const rule = ruleFor(target.type, method) ?? 'it is not part of the sandbox';
    if (typeof rule === 'string') throw new Refusal(`${target.type}.${method} is not available in scripts: ${rule}.`);
    if (target.type === 'Artifact' && method === 'pathAfterFinished') {
      this.#answer({ id, result: { value: `${home}/${await this.#browser.downloads.pathOf(guid)}` } });
      return;
    }

    const routedHeaders =
      rule.to === 'route' && method === 'continue' ? routedRequest(target.object).headers() : undefined;
    const { params, exposed } = fillCall(rule, request.params, this.#secrets, routedHeaders);
    const bound = [...exposed].filter((key) => this.#secrets.isBound(key));
    if (bound.length > 0 && rule.to === 'element') {
      checkElementsOf(target.object, params, (url) => this.#checkElement(id, bound, url));
    } else if (bound.length > 0 && rule.to !== 'element') {
      for (const url of await destinationsOf(rule.to, target, params)) this.#secrets.checkDestination(bound, url);
      if (method === 'fetch') for (const key of bound) this.#boundInRequests.add(key);
    }
    if (!this.#isClosed) this.#connection.dispatch({ ...request, params });
  }

  #checkElement(id: string, keys: string[], url: string | undefined): void {
    try {
      this.#secrets.checkDestination(keys, url);
    } catch (error) {
      // Playwright would swallow the error and try again until its timeout.
      this.#fail(id, asError(error));
      this.#connection.abort(id, 'refused');
      throw error;
    }
  }

  #fail(id: string, { name, message }: Error): void {
    this.#answer({ id, error: { error: { name, message } } });
  }

  #answer(message: ServerMessage): void {
    if (this.#isClosed || (message.id !== undefined && !this.#budget.close(message.id))) return;
    if (message.id !== undefined) this.#script.trail?.end(message.id, message.error !== undefined);
    try {
      this.#script.send(forScript(message, this.#secrets, this.#browser.failures));
    } catch (error) {
      this.#script.stop(asError(error));
    }
  }
}

import type { Page } from 'playwright-core';
import { Serial } from '../../core/async.ts';
import { asError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { EnteredText } from '../../credentials/broken-tokens.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import { limitApiResponses } from '../../playwright/host/api-responses.ts';
import { ProtocolConnection, type ServerMessage } from '../../playwright/host/connection.ts';
import { checkApiRequests, checkElementsOf, routedRequest } from '../../playwright/host/destinations.ts';
import { watchRequests } from '../../playwright/host/page.ts';
import { serverObject } from '../../playwright/host/server.ts';
import type { BrowserRequest } from '../../sandbox/messages.ts';
import { home } from '../../system/files/paths.ts';
import type { LiveBrowser } from '../session/live-browser.ts';
import { CallBudget, responsesTooLarge } from './budget.ts';
import { sanitizeForScript } from './incoming.ts';
import { BlockedCallError, destinationsOf, enteredBy, fillCall, type FilledCall } from './outgoing.ts';
import { notOffered, ruleFor } from './rules.ts';
import type { CallHistory } from './call-history.ts';

export interface GuardedScript {
  /** The guard awaits this before it sends each call to the browser. If it throws, the script ends. */
  beforeOutwardCall(): Promise<void>;
  send(message: ServerMessage): void;
  stop(reason: Error): void;
  history?: CallHistory;
}

/** Checks every message between one script and the live browser. Neither the script nor the page is trusted. */
export class Guard {
  readonly #browser: LiveBrowser;
  readonly #secrets: Secrets;
  readonly #script: GuardedScript;
  readonly #connection: ProtocolConnection;
  readonly #budget: CallBudget = new CallBudget();
  readonly #entered = new EnteredText();
  /** The ids of the calls that wait for a one-time code. Playwright does not know of them yet. */
  readonly #waitingForCode = new Set<string>();
  readonly #serial = new Serial();
  readonly #listeners = new DisposableStack();
  readonly #boundKeysInRequests = new Set<string>();
  #isClosed = false;

  constructor(browser: LiveBrowser, page: Page, secrets: Secrets, script: GuardedScript) {
    this.#browser = browser;
    this.#secrets = secrets;
    this.#script = script;
    this.#connection = new ProtocolConnection(browser.chromium, page, (message) => this.#reply(message));
    // A redirect can resend a request's headers and body to another origin, so each hop is checked.
    this.#listeners.use(
      checkApiRequests(page.context(), (url, content, method) => {
        if (this.#boundKeysInRequests.size > 0)
          secrets.checkDestination(secrets.keysIn(content).intersection(this.#boundKeysInRequests), url);
        script.history?.recordRequest(method, url);
      }),
    );
    this.#listeners.use(
      watchRequests(page.context(), (request) => script.history?.recordRequest(request.method(), request.url())),
    );
    this.#listeners.use(
      limitApiResponses(page.context(), limits.scriptMemoryBytes, () => script.stop(responsesTooLarge())),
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
      void this.#serial.run(() => this.#abort(String(params.id), params.reason));
      return;
    }
    this.#budget.open(id, size, metadata.location);
    this.#serial
      .run(() => this.#accept({ ...request, id }))
      .catch((error: unknown) => this.#script.stop(asError(error)));
  }

  /** Cancels the script's pending calls. No later call reaches the browser. */
  async close({ hasFailed }: { hasFailed: boolean }): Promise<void> {
    this.#isClosed = true;
    this.#secrets.dropCodes();
    await this.#connection.close({ abortRoutes: hasFailed });
    this.#listeners.dispose();
  }

  async #accept(request: BrowserRequest & { id: string }): Promise<void> {
    if (this.#isClosed) return;
    const { id, guid, method, params } = request;
    const target = this.#connection.find(guid);
    if (!target) {
      this.#fail(id, { name: 'TargetClosedError', message: 'Target page, context or browser has been closed' });
      return;
    }
    this.#budget.charge(`${target.type}.${method}`, params);
    if (target.type !== 'Root') await this.#script.beforeOutwardCall();
    this.#script.history?.begin(id, target.type, request);
    // This is not awaited, because a call may wait for another call that the script makes later.
    this.#perform(request, target).catch((error: unknown) => this.#fail(id, asError(error)));
  }

  async #perform(request: BrowserRequest & { id: string }, target: { type: string; object: unknown }): Promise<void> {
    const { id, guid, method } = request;
    const rule = ruleFor(target.type, method) ?? notOffered;
    if (typeof rule === 'string')
      throw new BlockedCallError(`${target.type}.${method} is not available in scripts: ${rule}.`);
    if (target.type === 'Artifact' && method === 'pathAfterFinished') {
      this.#reply({ id, result: { value: `${home}/${await this.#browser.downloads.pathOf(guid)}` } });
      return;
    }

    if (method === 'screenshot' || method === 'pdf')
      for (const page of this.#browser.context.pages()) this.#browser.glyphs.check(page);

    const defaults = {
      headers: rule.to === 'route' && method === 'continue' ? routedRequest(target.object).headers() : undefined,
      baseURL: serverObject(this.#browser.context)._options.baseURL,
    };
    if (this.#secrets.hasCredentials) this.#entered.check(enteredBy(method, request.params));
    const call = this.#secrets.withUnusedCodes(() => fillCall(rule, request.params, this.#secrets, defaults));
    const { params, exposed } = call instanceof Promise ? await this.#waitForCode(id, call) : call;
    const bound = [...exposed].filter((key) => this.#secrets.isBound(key));
    if (bound.length > 0 && rule.to === 'element') {
      checkElementsOf(target.object, params, (url) => this.#checkElement(id, bound, url));
    } else if (bound.length > 0 && rule.to !== 'element') {
      for (const url of await destinationsOf(rule.to, target, params)) this.#secrets.checkDestination(bound, url);
      if (method === 'fetch') for (const key of bound) this.#boundKeysInRequests.add(key);
    }
    if (!this.#isClosed) this.#connection.dispatch({ ...request, params });
  }

  /** The call's own timeout has not begun, because Playwright starts it when the call is dispatched. */
  async #waitForCode(id: string, filling: Promise<FilledCall>): Promise<FilledCall> {
    this.#waitingForCode.add(id);
    const call = await filling;
    // Another process may have taken the flow over during the wait.
    await this.#script.beforeOutwardCall().catch((error: unknown) => {
      this.#script.stop(asError(error));
      throw error;
    });
    if (!this.#waitingForCode.delete(id)) throw new BlockedCallError('The call was aborted.');
    return call;
  }

  #abort(id: string, reason: unknown): void {
    if (this.#waitingForCode.delete(id)) this.#fail(id, { name: 'AbortError', message: String(reason) });
    else this.#connection.abort(id, reason);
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
    // A failed `expect` shows only its details.
    this.#reply({ id, error: { error: { name, message } }, errorDetails: { customErrorMessage: message } });
  }

  #reply(message: ServerMessage): void {
    if (this.#isClosed || (message.id !== undefined && !this.#budget.close(message.id))) return;
    if (message.id !== undefined) this.#script.history?.end(message.id, message.error !== undefined);
    try {
      this.#script.send(sanitizeForScript(message, this.#secrets, this.#browser.failures));
    } catch (error) {
      this.#script.stop(asError(error));
    }
  }
}

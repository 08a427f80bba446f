import type { Browser, Page } from 'playwright-core';
import { within } from '../../core/async.ts';
import { ignore } from '../../core/errors.ts';
import { trackLocatorHandlers } from './locator-handlers.ts';
import {
  core,
  disposeOldRequests,
  serverObject,
  type Dispatcher,
  type DispatcherConnection,
  type ServerContext,
} from './server.ts';

/** A reply, which has an `id`, or an event. */
export interface ServerMessage {
  id?: string;
  guid?: string;
  method?: string;
  params?: { type?: string; initializer?: Record<string, unknown> };
  result?: object;
  error?: { error?: { name: string; message: string; stack?: string } };
  errorDetails?: { customErrorMessage?: string };
  log?: string[];
}

/** One script's own protocol connection onto the live browser. Closing it undoes the script's routes and listeners. */
export class ProtocolConnection {
  readonly pageGuid: string;
  readonly #connection: DispatcherConnection;
  readonly #root: Dispatcher;
  readonly #context: ServerContext;

  constructor(browser: Browser, page: Page, onMessage: (message: ServerMessage) => void) {
    const { DispatcherConnection, RootDispatcher, PlaywrightDispatcher } = core().server;
    const preLaunchedBrowser = serverObject(browser);
    const { playwright } = preLaunchedBrowser.attribution;
    // In server mode Playwright does not expose LocalUtils, which can read and write the host's files.
    const asServer = Object.create(playwright, {
      options: { value: { ...playwright.options, isServer: true } },
    }) as object;
    disposeOldRequests(browser);
    this.pageGuid = serverObject(page).guid;
    this.#context = serverObject(page.context());
    this.#connection = new DispatcherConnection();
    this.#connection.onmessage = onMessage;
    this.#root = new RootDispatcher(this.#connection, async (scope) => {
      return new PlaywrightDispatcher(scope, asServer, { preLaunchedBrowser, sharedBrowser: true, denyLaunch: true });
    });
  }

  /** Finds an object that this connection has been sent. All such objects belong to the flow's own browser. */
  find(guid: string): { type: string; object: unknown } | undefined {
    const dispatcher = this.#connection._dispatcherByGuid.get(guid);
    return dispatcher && { type: dispatcher._type, object: dispatcher._object };
  }

  dispatch(message: { guid: string; method: string; params: Record<string, unknown> }): void {
    const target = this.find(message.guid);
    if (target?.type === 'Page') trackLocatorHandlers(target.object, message.method, message.params);
    this.#connection.dispatch(message).catch(ignore);
  }

  abort(id: unknown, reason: unknown): void {
    this.dispatch({ guid: '', method: '__abort__', params: { id, reason: String(reason) } });
  }

  /** Cancels every pending call before its first await. `abortRoutes` also aborts the script's unhandled routes. */
  async close({ abortRoutes }: { abortRoutes: boolean }): Promise<void> {
    this.#connection.onmessage = ignore;
    // This matches every guid, because a call may be pending on a handle that is no longer in the dispatcher tree.
    const cleanups = [
      this.#connection.abortControllersForGuids({ has: () => true }, new Error('The script has ended.')),
    ];
    for (const { _type, _handled, _object } of abortRoutes ? this.#connection._dispatcherByGuid.values() : []) {
      if (_type === 'Route' && !_handled)
        cleanups.push((_object as { abort(code: string): Promise<void> }).abort('aborted'));
    }
    // An open dialog would hang the page for the next script.
    for (const dialog of [...this.#context.dialogManager._openedDialogs]) cleanups.push(dialog._dismiss());
    await within(2000, Promise.allSettled(cleanups)).catch(ignore);
    this.#root._dispose();
    this.#context.fetchRequest.fetchResponses.clear();
    this.#context.fetchRequest.fetchLog.clear();
  }
}

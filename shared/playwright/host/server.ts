// Playwright's server runs in this process. These are the parts of it that we use.
import type { EventEmitter } from 'node:events';
import { createRequire } from 'node:module';
import type {
  Browser,
  BrowserContext,
  BrowserType,
  Download,
  Frame,
  Geolocation,
  Locator,
  Page,
} from 'playwright-core';

export interface Progress {
  metadata: { params: object };
  race<T>(work: Promise<T>): Promise<T>;
}

export interface ServerHandle {
  _context: { frame?: ServerFrame };
  contentFrame(progress: Progress): Promise<ServerFrame | null>;
  dispose(): void;
}

export interface ServerFrame {
  _page: ServerPage;
  _currentDocument: { request?: ServerRequest };
  selectors: { resolveFramesForSelector(target: { selector: string }): Promise<{ frame: ServerFrame }[]> };
  url(): string;
  parentFrame(): ServerFrame | null;
  nonStallingEvaluateInExistingContext(expression: string, world: 'utility'): Promise<unknown>;
  evaluateExpressionHandle(
    progress: Progress,
    expression: string,
    options: { world: 'utility' },
  ): Promise<ServerHandle>;
  _retryWithProgressIfNotConnected(
    progress: Progress,
    target: unknown,
    options: unknown,
    action: (progress: Progress, element: ServerHandle, ...rest: unknown[]) => unknown,
  ): unknown;
}

export interface Header {
  name: string;
  value: string;
}

export interface ServerRequest {
  _redirectedFrom: ServerRequest | null;
  url(): string;
  method(): string;
  headers(): Header[];
  _existingResponse(): ServerResponse | null;
}

export interface ServerResponse {
  status(): number;
  headers(): Header[];
  body(progress: Progress): Promise<Buffer>;
}

export interface ServerPage {
  guid: string;
  _extraHTTPHeaders: Header[] | undefined;
  _emulatedMedia: Record<string, string>;
  delegate: { _mainFrameSession: { _client: { send(method: string): Promise<unknown> } } };
  mainFrame(): ServerFrame;
  frames(): ServerFrame[];
}

export interface ServerContext extends EventEmitter {
  _options: { baseURL?: string; extraHTTPHeaders?: Header[]; geolocation?: Geolocation; offline?: boolean };
  _permissions: Map<string, string[]>;
  _origins: Set<string>;
  dialogManager: { _openedDialogs: Set<{ _dismiss(): Promise<void> }> };
  fetchRequest: EventEmitter & { fetchResponses: Map<string, Buffer>; fetchLog: Map<string, unknown> };
}

export interface Dispatcher {
  _type: string;
  _object: unknown;
  _handled?: boolean;
  _dispose(): void;
}

export interface DispatcherConnection {
  onmessage: (message: never) => void;
  _dispatcherByGuid: Map<string, Dispatcher>;
  _dispatchersByBucket: Map<string, Set<string>>;
  dispatch(message: object): Promise<void>;
  abortControllersForGuids(guids: Pick<Set<string>, 'has'>, error: Error): Promise<void>;
}

interface CoreBundle {
  server: {
    DispatcherConnection: new () => DispatcherConnection;
    RootDispatcher: new (
      connection: DispatcherConnection,
      create: (scope: Dispatcher) => Promise<unknown>,
    ) => Dispatcher;
    PlaywrightDispatcher: new (scope: Dispatcher, playwright: object, options: object) => Dispatcher;
    nullProgress: Progress;
  };
  utils: { generateSelfSignedCertificate(): { key: string; cert: string } };
  iso: {
    splitSelectorByFrame(selector: string): unknown;
    asLocator(language: 'javascript', selector: string): string;
    getMimeTypeForPath(path: string): string | null;
  };
}

const require = createRequire(import.meta.url);

/** Loading Playwright takes a third of a second, so nothing imports it until it is needed. */
export function playwright(): typeof import('playwright-core') {
  return require('playwright-core') as typeof import('playwright-core');
}

export function core(): CoreBundle {
  return require('playwright-core/lib/coreBundle') as CoreBundle;
}

export function serverObject(page: Page): ServerPage;
export function serverObject(frame: Frame): ServerFrame;
export function serverObject(context: BrowserContext): ServerContext;
export function serverObject(type: BrowserType): {
  prepareUserDataDir: (options: object, folder: string) => Promise<void>;
};
export function serverObject(browser: Browser): {
  _session: object;
  attribution: { playwright: { options: object } };
  options: { browserProcess: { kill(): Promise<void> } };
};
export function serverObject(client: object): unknown {
  return (client as { _connection: { toImpl(client: object): unknown } })._connection.toImpl(client);
}

/** Frees memory: Playwright would keep the last 10,000 navigation requests for the host's client, at 16 KB each. */
export function disposeOldRequests(browser: Browser): void {
  const { _connection } = browser as unknown as { _connection: { toImpl(client: object): DispatcherConnection } };
  const { _dispatchersByBucket, _dispatcherByGuid } = _connection.toImpl(_connection);
  const keptRequests = 20;
  for (const guid of [...(_dispatchersByBucket.get('Request') ?? [])].slice(0, -keptRequests))
    _dispatcherByGuid.get(guid)?._dispose();
}

/** Returns a download's guid, which is the same on every connection, and the file that Chromium writes. */
export function artifactOf(download: Download): { guid: string; file: string } {
  const { _guid, _initializer } = (download as unknown as { _artifact: Artifact })._artifact;
  return { guid: _guid, file: _initializer.absolutePath };
}

interface Artifact {
  _guid: string;
  _initializer: { absolutePath: string };
}

export function selectorProblem(selector: string): string | undefined {
  try {
    core().iso.splitSelectorByFrame(selector);
    return undefined;
  } catch (error) {
    return `This is not a valid selector: ${(error as Error).message}`;
  }
}

/** Returns a selector as a script would write it, such as `getByRole('button', { name: 'Go' })`. */
export function locatorCode(selector: string): string {
  return core().iso.asLocator('javascript', selector);
}

export function selectorOf(locator: Locator): string {
  return (locator as unknown as { _selector: string })._selector;
}

export function selfSignedCertificate(): { key: string; cert: string } {
  return core().utils.generateSelfSignedCertificate();
}

export function mimeTypeOf(path: string): string {
  return core().iso.getMimeTypeForPath(path) ?? 'application/octet-stream';
}

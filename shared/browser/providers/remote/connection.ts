// One WebSocket to a remote browser. It is ours, and not Playwright's, so that no error of it can quote the address.
import type { WebSocket } from 'undici';
import { within } from '../../../core/async.ts';
import { ignore, StepwrightError } from '../../../core/errors.ts';
import { UnreachableError, type Endpoint } from './service.ts';

export const connectMs = 15_000;
/** Playwright counts its own calls from 1. */
const firstOwnId = 2 ** 30;

export interface CdpMessage {
  id?: number;
  sessionId?: string | undefined;
  method?: string;
  params?: object;
  result?: object;
  error?: { message: string };
}

/** Is asked before each message is sent. If it returns a promise, messages wait for it, and a rejection closes the connection. */
export type Fence = () => Promise<void> | undefined;

export class CdpConnection implements AsyncDisposable {
  /** Gets every event, and the replies to what was sent with `post`. */
  onMessage: (message: CdpMessage) => void = ignore;
  readonly #socket: WebSocket;
  readonly #fence: Fence | undefined;
  readonly #closed = new AbortController();
  readonly #calls = new Map<number, PromiseWithResolvers<object>>();
  readonly #ended: Promise<unknown>;
  #nextId = firstOwnId;
  #held: CdpMessage[] | undefined;

  private constructor(socket: WebSocket, fence: Fence | undefined) {
    this.#socket = socket;
    this.#fence = fence;
    socket.addEventListener('message', ({ data }) => {
      try {
        this.#receive(JSON.parse(String(data)) as CdpMessage);
      } catch {
        this.close();
      }
    });
    this.#ended = new Promise((resolve) => socket.addEventListener('close', resolve));
    socket.addEventListener('close', () => this.close());
  }

  static async open({ url, headers }: Endpoint, fence?: Fence): Promise<CdpConnection> {
    const { Agent, WebSocket } = (await import('undici')).default;
    const opened = Promise.withResolvers<unknown>();
    // A WebSocket does not say why it has failed, so the request under it is watched.
    const dispatcher = new Agent().compose(
      (dispatch) => (options, handler) =>
        dispatch(options, {
          onRequestStart: (...args) => handler.onRequestStart?.(...args),
          onRequestUpgrade: (...args) => handler.onRequestUpgrade?.(...args),
          onResponseStart(controller, status) {
            if (status >= 200) controller.abort(UnreachableError.ofStatus(status));
          },
          onResponseError(controller, error) {
            opened.reject(error instanceof UnreachableError ? error : UnreachableError.ofCause(error));
            handler.onResponseError?.(controller, error);
          },
        }),
    );
    const socket = new WebSocket(url, { headers, dispatcher });
    socket.addEventListener('open', opened.resolve);
    socket.addEventListener('close', () => opened.reject(new UnreachableError('it closed the connection')));
    try {
      await within(connectMs, opened.promise);
      return new CdpConnection(socket, fence);
    } catch (error) {
      await dispatcher.destroy();
      throw error instanceof UnreachableError ? error : UnreachableError.ofCause(error);
    }
  }

  /** Aborts when the connection has ended, from either side. */
  get signal(): AbortSignal {
    return this.#closed.signal;
  }

  call<Result = object>(method: string, params: object = {}, sessionId?: string): Promise<Result> {
    if (this.signal.aborted) return Promise.reject(this.signal.reason as Error);
    const [id, reply] = [this.#nextId++, Promise.withResolvers<object>()];
    this.#calls.set(id, reply);
    this.post({ id, method, params, sessionId });
    return reply.promise as Promise<Result>;
  }

  post(message: CdpMessage): void {
    if (this.signal.aborted) return;
    if (this.#held) return void this.#held.push(message);
    const check = this.#fence?.();
    if (!check) return this.#socket.send(JSON.stringify(message));
    const held = (this.#held = [message]);
    const release = (): void => {
      this.#held = undefined;
      for (const each of held) this.post(each);
    };
    check.then(release, () => this.close());
  }

  async hasContext(id: string): Promise<boolean> {
    const listing = this.call<{ browserContextIds: string[] }>('Target.getBrowserContexts');
    return (await within(connectMs, listing)).browserContextIds.includes(id);
  }

  /** Unlike the contexts that Playwright makes, this one outlives its connection. */
  async createContext(): Promise<string> {
    const creating = this.call<{ browserContextId: string }>('Target.createBrowserContext', { disposeOnDetach: false });
    return (await within(connectMs, creating)).browserContextId;
  }

  /** Its tabs, cookies, storage and cache go with it. */
  async disposeContext(browserContextId: string): Promise<void> {
    if (await this.hasContext(browserContextId))
      await within(connectMs, this.call('Target.disposeBrowserContext', { browserContextId }));
  }

  close(): void {
    if (this.signal.aborted) return;
    const error = new UnreachableError('it closed the connection');
    this.#socket.close();
    this.#closed.abort(error);
    for (const { reject } of this.#calls.values()) reject(error);
    this.#calls.clear();
  }

  /** Waits until the browser has seen the end, because until then it holds the pages' requests, and may refuse another. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.close();
    await within(2000, this.#ended).catch(ignore);
  }

  #receive(message: CdpMessage): void {
    if (this.signal.aborted) return;
    const { id = 0, result = {}, error } = message;
    const reply = this.#calls.get(id);
    if (!reply) return this.onMessage(message);
    this.#calls.delete(id);
    if (error) reply.reject(new StepwrightError('ProtocolError', error.message));
    else reply.resolve(result);
  }
}

import type { Page } from 'playwright-core';
import { asError } from '../../core/errors.ts';

interface ClientConnection {
  onmessage: (message: { method: string }) => void;
  markAsRemote(): void;
  dispatch(message: unknown): void;
  initializePlaywright(): Promise<unknown>;
  getObjectWithKnownName(guid: string): Page;
  close(cause: string): void;
}

/** A second Playwright client in this process. Its owner carries its messages, for example through the guard. */
export class HostClient implements Disposable {
  readonly #connection: ClientConnection;

  constructor(anyPage: Page, send: (json: string) => void) {
    const { constructor: Connection } = (
      anyPage as unknown as { _connection: { constructor: new () => ClientConnection } }
    )._connection;
    this.#connection = new Connection();
    this.#connection.markAsRemote();
    this.#connection.onmessage = (message) => {
      if (message.method !== '__waitInfo__') send(JSON.stringify(message));
    };
  }

  /** Dispatches the message a tick later, as a pipe would, because a listener must not run inside the server's call. */
  receive(message: object): void {
    const json = JSON.stringify(message);
    setImmediate(() => {
      try {
        this.#connection.dispatch(JSON.parse(json));
      } catch (error) {
        // Playwright throws here when the browser closes under a client that did not launch it.
        this.#connection.close(asError(error).message);
      }
    });
  }

  async page(guid: string): Promise<Page> {
    await this.#connection.initializePlaywright();
    return this.#connection.getObjectWithKnownName(guid);
  }

  [Symbol.dispose](): void {
    this.#connection.close('The step has ended.');
  }
}

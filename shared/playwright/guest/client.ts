import { posix } from 'path';
import { Artifact, BrowserContext, ChannelOwner, Connection, setCoreDir } from 'playwright-client';
import { createReadStream } from '../../sandbox/guest/fs/streams.ts';
import { copyFile, mkdir, rm } from '../../sandbox/guest/fs/tree.ts';
import type { BrowserRequest } from '../../sandbox/messages.ts';

/** Playwright's own client, inside the isolate. */
export class PlaywrightClient {
  readonly #connection = new Connection();

  constructor(send: (request: BrowserRequest) => void) {
    // Frames under this folder are left out of stack traces.
    setCoreDir('/stepwright/');
    // A remote client streams the content of files instead of sending their paths.
    this.#connection.markAsRemote();
    this.#connection.onmessage = (request: BrowserRequest) => {
      // These messages only label waits in a trace.
      if (request.method !== '__waitInfo__') send(request);
    };
  }

  receive(message: object): void {
    this.#connection.dispatch(message);
  }

  async page(guid: string): Promise<object> {
    (await this.#connection.initializePlaywright())._preLaunchedBrowser();
    return this.#connection.getObjectWithKnownName(guid);
  }
}

// Without a real AsyncLocalStorage, a nested call also prefixes an error with its name. This keeps only the outer name.
const rawMessages = new WeakMap<Error, string>();
const wrapApiCall = ChannelOwner.prototype._wrapApiCall;
ChannelOwner.prototype._wrapApiCall = function (call, options) {
  const callAndResetMessage = async (zone: unknown): Promise<unknown> => {
    try {
      return await call(zone);
    } catch (error) {
      if (error instanceof Error) rawMessages.set(error, (error.message = rawMessages.get(error) ?? error.message));
      throw error;
    }
  };
  return wrapApiCall.call(this, callAndResetMessage, options);
};

// The host saves every download in downloads/, so these methods work on that file.
Object.assign(Artifact.prototype, {
  async pathAfterFinished(this: Artifact): Promise<string> {
    return (await this._channel.pathAfterFinished({})).value;
  },
  async saveAs(this: Artifact, path: string): Promise<void> {
    const downloaded = await this.pathAfterFinished();
    mkdir(posix.dirname(path), { recursive: true });
    copyFile(downloaded, path);
  },
  async createReadStream(this: Artifact): Promise<unknown> {
    return createReadStream(await this.pathAfterFinished());
  },
  async delete(this: Artifact): Promise<void> {
    rm(await this.pathAfterFinished(), { force: true });
  },
});

// Regular expressions are matched here in the isolate, because a slow one could hang the host.
const clearCookies = BrowserContext.prototype.clearCookies;
BrowserContext.prototype.clearCookies = async function (filter = {}) {
  if (!Object.values(filter).some((wanted) => wanted instanceof RegExp)) return clearCookies.call(this, filter);
  for (const { name, domain, path } of await this.cookies()) {
    const cookie = { name, domain, path };
    const matches = (['name', 'domain', 'path'] as const).every((field) => {
      const wanted = filter[field];
      return wanted instanceof RegExp ? cookie[field].search(wanted) >= 0 : !wanted || wanted === cookie[field];
    });
    if (matches) await clearCookies.call(this, cookie);
  }
};

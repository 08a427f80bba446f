// ../build/plugin.ts generates this module from the installed package.
declare module 'playwright-client' {
  import type { BrowserContext as PublicContext } from 'playwright-core';

  export class Connection {
    onmessage: (message: never) => void;
    markAsRemote(): void;
    dispatch(message: object): void;
    initializePlaywright(): Promise<{ _preLaunchedBrowser(): unknown }>;
    getObjectWithKnownName(guid: string): object;
  }

  export class ChannelOwner {
    _wrapApiCall(call: (zone: unknown) => unknown, options?: unknown): Promise<unknown>;
  }

  export class Artifact {
    _channel: { pathAfterFinished(params: object): Promise<{ value: string }> };
    pathAfterFinished(): Promise<string>;
    saveAs(path: string): Promise<void>;
    createReadStream(): Promise<unknown>;
    delete(): Promise<void>;
  }

  export const BrowserContext: { prototype: PublicContext };

  export class TimeoutError extends Error {}

  export function setCoreDir(directory: string): void;
}

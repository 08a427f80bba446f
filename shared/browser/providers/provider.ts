// Where a flow's browser comes from: a Chromium that this process launches, or one that runs elsewhere.
import type { Browser, BrowserContext, BrowserContextOptions, Page } from 'playwright-core';
import type { Egress } from '../../network/dial.ts';
import type { FailedConnection } from '../../network/proxy.ts';
import type { SubmitReports } from '../../network/tunnel.ts';

export interface BrowserProvider {
  /** Gives a context that no other flow uses, and holds its traffic to the network policy. */
  open(request: BrowserRequest): Promise<OpenBrowser>;
}

export interface BrowserRequest {
  options: BrowserContextOptions;
  egress: Egress;
  submits: SubmitReports;
  /** A temporary folder that only this browser uses. */
  scratch: string;
  /** The provider adds what must be closed when this process is done with the browser. */
  resources: AsyncDisposableStack;
  onFailure: (failure: FailedConnection) => void;
  warn: (text: string) => void;
}

export interface OpenBrowser {
  browser: Browser;
  context: BrowserContext;
  isPackaged: boolean;
  /** Only a browser on this machine can be killed, or have its memory measured. */
  kill?: () => Promise<void>;
  /** Downloads that are on their way, and that Playwright does not know of yet. */
  transfers?: Transfers;
  /** Gives the tabs that the context already has. Call it once the context has its listeners and init scripts. */
  adoptTabs?: () => Promise<Page[]>;
}

export interface Transfers {
  settled(): Promise<void>;
  cancel(): void;
}

// The types of everything that a script can use. A workflow's jsconfig.json includes this file.
/// <reference types="node" />
/// <reference path="./system.d.ts" />

declare module 'stepwright' {
  import type { Page } from 'playwright-core';

  export type { Locator, Page } from 'playwright-core';

  /** Playwright's own `expect`, with its retrying matchers for locators and pages. */
  export { expect } from 'playwright/test';

  export { errors } from 'playwright-core';

  /** The part of Playwright Test's `test` that needs no test runner. */
  export const test: {
    expect: typeof import('playwright/test').expect;
    /** Logs the title, and runs the body. */
    step: (<T>(
      title: string,
      body: (step: { skip(condition?: boolean, description?: string): void }) => T | Promise<T>,
      options?: { timeout?: number; box?: boolean },
    ) => Promise<T>) & { skip(title: string, body: () => unknown): Promise<void> };
  };

  export type HandoffOptions = {
    /** The slug of the target's name: `File Claim (v2)` is `file_claim_v2`. */
    to: string;
    /** The reason for the handoff, which is shown in the run's record. */
    summary?: string;
  } & (
    | { /** For a transition with a schema. It becomes the variable `output`. */ output?: unknown; variables?: never }
    | { /** For a transition without a schema. */ variables?: { name: string; value: unknown }[]; output?: never }
  );

  const handoffBrand: unique symbol;
  export type Handoff = HandoffOptions & { readonly [handoffBrand]: true };

  /** Chooses the next node. It has an effect only if the script returns it. */
  export function handoff(options: HandoffOptions): Handoff;

  /** Throw it when the site refuses a batch's item. The item is then rejected with this reason, and its key is free. */
  export class Rejected extends Error {
    constructor(reason: string);
  }

  type Returned = object | string | number | boolean | null | void;

  /** A flow script's `exec`. Each key of a returned object becomes a variable. */
  export type Exec<Prop extends string = string> = (props: Record<Prop, string>) => Returned | Promise<Returned>;

  /** What a page script exports. Each key of a returned object becomes a variable. */
  export type PageScript<Args = Record<string, unknown>> = (context: { page: Page; args: Args }) => Promise<Returned>;
}

declare module '@playwright/test' {
  export * from 'stepwright';
}

declare module 'asteroid' {
  export * from 'stepwright';
}

/** The flow's own data. It starts as a copy of the run's inputs, and a script that fails loses its changes. */
declare var dictionary: Record<string, any>;

declare const flowContext: {
  readonly flowId: string;
  readonly parentFlowId?: string;
  readonly rootFlowId: string;
  readonly sessionId: string;
  readonly requestId: string;
};

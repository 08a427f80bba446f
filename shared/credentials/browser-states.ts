// Stores a profile's cookies and browser storage between runs, encrypted.
import { text } from 'node:stream/consumers';
import type { BrowserContext } from 'playwright-core';
import { LimitError } from '../core/errors.ts';
import { jsonBytes } from '../core/json.ts';
import { formatBytes, limits } from '../core/limits.ts';
import type { Blobs, Storage } from '../storage/ports.ts';
import { digest } from '../storage/table.ts';
import type { Cipher } from '../core/cipher.ts';

/** Playwright's `storageState`, with each origin's sessionStorage items. An imported or older state has none of those. */
export type ProfileState = Awaited<ReturnType<BrowserContext['storageState']>> & {
  sessionStorage?: Record<string, [string, string][]>;
};

export class BrowserStates {
  readonly #blobs: Blobs;
  readonly #cipher: Cipher;

  constructor({ blobs }: Storage, cipher: Cipher) {
    this.#blobs = blobs;
    this.#cipher = cipher;
  }

  async get(profile: string): Promise<ProfileState | undefined> {
    const stream = await this.#blobs.get(keyOf(profile));
    return (
      stream &&
      this.#cipher.open<{ format: 1; state: ProfileState }>(await text(stream), associatedDataOf(profile)).state
    );
  }

  async set(profile: string, state: ProfileState): Promise<void> {
    if (jsonBytes(state) > limits.browserStateBytes)
      throw new LimitError(
        `The browser's state is over the ${formatBytes(limits.browserStateBytes)} that a profile can store.`,
      );
    await this.#blobs.put(
      keyOf(profile),
      Buffer.from(this.#cipher.seal({ format: 1, state }, associatedDataOf(profile))),
    );
  }

  clear(profile: string): Promise<void> {
    return this.#blobs.delete(keyOf(profile));
  }
}

const keyOf = (profile: string): string => `profiles/${digest(profile)}`;
const associatedDataOf = (profile: string): string => `the browser state of the profile ${profile}`;

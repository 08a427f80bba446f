import fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { Download } from 'playwright-core';
import { asError, ignore, LimitError, StepwrightError, Stop } from '../../core/errors.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import { artifactOf } from '../../playwright/host/server.ts';
import type { Transfers } from '../providers/provider.ts';

/** Stores a finished download, and returns its path relative to the working directory. */
export type SaveDownload = (name: string, content: { file: string }) => Promise<string>;

/** Where a download was stored, or why it was not. */
export type DownloadOutcome = { path: string; error?: undefined } | { path?: undefined; error: Error };

/** Puts every download of a browser into `downloads/`, whether or not a script waits for it. */
export class Downloads {
  transfers: Transfers | undefined;
  readonly #save: SaveDownload;
  readonly #warn: (text: string) => void;
  readonly #paths = new Map<string, PromiseWithResolvers<string>>();
  readonly #inProgress = new Map<Download, Promise<DownloadOutcome>>();
  #untaken: Promise<DownloadOutcome>[] = [];

  constructor(save: SaveDownload, warn: (text: string) => void) {
    this.#save = save;
    this.#warn = warn;
  }

  get namesInProgress(): string[] {
    return [...this.#inProgress.keys()].map((download) => download.suggestedFilename());
  }

  capture(download: Download): void {
    const stored = this.#store(download);
    const { resolve, reject } = this.#pathResolvers(artifactOf(download).guid);
    stored.then(resolve, reject);
    const outcome = stored
      .then(
        (path): DownloadOutcome => ({ path }),
        (thrown: unknown): DownloadOutcome => {
          const error = asError(thrown);
          if (!(error instanceof Stop)) this.#warn(error.message);
          return { error };
        },
      )
      .finally(() => this.#inProgress.delete(download));
    this.#inProgress.set(download, outcome);
    this.#untaken.push(outcome);
  }

  pathOf(guid: string): Promise<string> {
    return this.#pathResolvers(guid).promise;
  }

  /** A step answers only for the downloads that begin during it. */
  beginStep(): void {
    this.#untaken = [];
    this.#paths.clear();
  }

  /** Waits for the downloads in progress. Throws if one of this step's did not fit, or could not be stored. */
  async endStep(): Promise<void> {
    for (const { error } of await this.takeOutcomes()) if (error instanceof LimitError) throw error;
  }

  /** Waits for the downloads in progress, and returns the outcomes of this step's that it has not returned yet. */
  async takeOutcomes(): Promise<DownloadOutcome[]> {
    await this.settled();
    const outcomes = await Promise.all(this.#untaken.splice(0));
    for (const { error } of outcomes) if (error instanceof Stop) throw error;
    return outcomes;
  }

  /** Waits for the downloads in progress. */
  async settled(): Promise<void> {
    await this.transfers?.settled();
    // Playwright delivers events one tick late, and a quick script has ended by then.
    await setImmediate();
    while (this.#inProgress.size > 0) await Promise.all(this.#inProgress.values());
  }

  async cancel(): Promise<void> {
    this.transfers?.cancel();
    await Promise.allSettled([...this.#inProgress.keys()].map((download) => download.cancel()));
  }

  #pathResolvers(guid: string): PromiseWithResolvers<string> {
    const resolvers = this.#paths.get(guid) ?? Promise.withResolvers<string>();
    resolvers.promise.catch(ignore);
    this.#paths.set(guid, resolvers);
    return resolvers;
  }

  async #store(download: Download): Promise<string> {
    const { file } = artifactOf(download);
    const name = download.suggestedFilename();
    let tooLarge: Error | undefined;
    // An endless response would fill the disk before the quota is checked, so the file's size is polled.
    const watch = setInterval(() => {
      const size = fs.statSync(`${file}.crdownload`, { throwIfNoEntry: false })?.size ?? 0;
      if (size <= limits.folderBytes.downloads) return;
      const quota = formatBytes(limits.folderBytes.downloads);
      tooLarge = new LimitError(`ENOSPC: the download "${name}" is over the ${quota} that downloads/ holds.`);
      download.cancel().catch(ignore);
    }, 100);
    const failure = await download.failure().finally(() => clearInterval(watch));
    if (failure) throw tooLarge ?? brokenOff(name, failure);
    try {
      return await this.#save(name, { file });
    } catch (error) {
      if (error instanceof Stop) throw error;
      throw new LimitError(`The download "${name}" could not be saved. ${asError(error).message}.`);
    } finally {
      await fs.promises.rm(file, { force: true });
    }
  }
}

/** Chromium reports a lost connection as "canceled" too, so the two cannot be told apart. */
function brokenOff(name: string, failure: string): Error {
  return new StepwrightError(
    'DownloadError',
    `The download "${name}" did not finish (${failure}), so there is no such file. The site broke it off, or it was cancelled. Download it again if it is needed.`,
  );
}

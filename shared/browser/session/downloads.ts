import fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { Download } from 'playwright-core';
import { asError, ignore, LimitError, Stop } from '../../core/errors.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import { artifactOf } from '../../playwright/host/server.ts';

/** Stores a finished download, and returns its path relative to the working directory. */
export type SaveDownload = (name: string, content: { file: string }) => Promise<string>;

/** Puts every download of a browser into `downloads/`, whether or not a script waits for it. */
export class Downloads {
  readonly #save: SaveDownload;
  readonly #paths = new Map<string, PromiseWithResolvers<string>>();
  readonly #inProgress = new Map<Download, Promise<unknown>>();
  #saveError: Error | undefined;

  constructor(save: SaveDownload) {
    this.#save = save;
  }

  capture(download: Download): void {
    const { resolve, reject } = this.#pathResolvers(artifactOf(download).guid);
    const stored = this.#store(download)
      .then(resolve, reject)
      .finally(() => this.#inProgress.delete(download));
    this.#inProgress.set(download, stored);
  }

  pathOf(guid: string): Promise<string> {
    return this.#pathResolvers(guid).promise;
  }

  /** Waits for the downloads in progress. Throws if a download could not be saved. */
  async settled(): Promise<void> {
    // Playwright delivers events one tick late, and a quick script has ended by then.
    await setImmediate();
    while (this.#inProgress.size > 0) await Promise.all(this.#inProgress.values());
    const saveError = this.#saveError;
    this.#saveError = undefined;
    this.#paths.clear();
    if (saveError) throw saveError;
  }

  async cancel(): Promise<void> {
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
      this.#saveError = tooLarge = new LimitError(
        `ENOSPC: the download "${name}" is over the ${quota} that downloads/ holds.`,
      );
      download.cancel().catch(ignore);
    }, 100);
    const failure = await download.failure().finally(() => clearInterval(watch));
    if (failure) throw tooLarge ?? new Error(failure);
    try {
      return await this.#save(name, { file });
    } catch (error) {
      if (error instanceof Stop) throw (this.#saveError = error);
      throw (this.#saveError = new LimitError(`The download "${name}" could not be saved. ${asError(error).message}.`));
    } finally {
      await fs.promises.rm(file, { force: true });
    }
  }
}

import fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { Download } from 'playwright-core';
import { asError, ignore, LimitError, Stop } from '../../core/errors.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import { artifactOf } from '../../playwright/host/server.ts';

/** Stores a finished download, and returns its path from the working directory. */
export type SaveDownload = (name: string, content: { file: string }) => Promise<string>;

/** Puts every download of a browser into `downloads/`, whether or not a script waits for it. */
export class Downloads {
  readonly #save: SaveDownload;
  readonly #paths = new Map<string, PromiseWithResolvers<string>>();
  readonly #underWay = new Map<Download, Promise<unknown>>();
  #unsaved: Error | undefined;

  constructor(save: SaveDownload) {
    this.#save = save;
  }

  capture(download: Download): void {
    const { resolve, reject } = this.#slot(artifactOf(download).guid);
    const landed = this.#land(download).then(resolve, reject);
    this.#underWay.set(
      download,
      landed.finally(() => this.#underWay.delete(download)),
    );
  }

  pathOf(guid: string): Promise<string> {
    return this.#slot(guid).promise;
  }

  /** Waits for the downloads that are under way. Throws if one arrived and could not be kept. */
  async settled(): Promise<void> {
    // Playwright hands this process its events a tick late, and a quick script has ended by then.
    await setImmediate();
    while (this.#underWay.size > 0) await Promise.all(this.#underWay.values());
    const unsaved = this.#unsaved;
    this.#unsaved = undefined;
    this.#paths.clear();
    if (unsaved) throw unsaved;
  }

  async cancel(): Promise<void> {
    await Promise.allSettled([...this.#underWay.keys()].map((download) => download.cancel()));
  }

  #slot(guid: string): PromiseWithResolvers<string> {
    const slot = this.#paths.get(guid) ?? Promise.withResolvers<string>();
    slot.promise.catch(ignore);
    this.#paths.set(guid, slot);
    return slot;
  }

  async #land(download: Download): Promise<string> {
    const { file } = artifactOf(download);
    const name = download.suggestedFilename();
    let tooLarge: Error | undefined;
    // An endless response would fill the disk before the quota got a look at it.
    const watch = setInterval(() => {
      const size = fs.statSync(`${file}.crdownload`, { throwIfNoEntry: false })?.size ?? 0;
      if (size <= limits.folderBytes.downloads) return;
      const quota = formatBytes(limits.folderBytes.downloads);
      this.#unsaved = tooLarge = new LimitError(
        `ENOSPC: the download "${name}" is over the ${quota} that downloads/ holds.`,
      );
      download.cancel().catch(ignore);
    }, 100);
    const failure = await download.failure().finally(() => clearInterval(watch));
    if (failure) throw tooLarge ?? new Error(failure);
    try {
      return await this.#save(name, { file });
    } catch (error) {
      if (error instanceof Stop) throw (this.#unsaved = error);
      throw (this.#unsaved = new LimitError(`The download "${name}" could not be kept. ${asError(error).message}.`));
    } finally {
      await fs.promises.rm(file, { force: true });
    }
  }
}

// A workflow's versions: the files of each, when it was first seen, and how its runs ended.
import { buffer } from 'node:stream/consumers';
import type { ItemCounts } from '../contract/items.ts';
import type { RunSummary } from '../contract/run.ts';
import { StepwrightError } from '../core/errors.ts';
import { packBundle, unpackBundle, versionOf, type Bundle } from '../workflow/bundle/bundle.ts';
import type { Blobs, Storage } from './ports.ts';
import { digest, isNew, Table } from './table.ts';

export interface VersionEnding {
  ok: boolean;
  createdAt: string;
  items?: ItemCounts | undefined;
  profile?: string | undefined;
}

/** It outlives the workflow's runs, and holds nothing of their data. */
export class VersionHistory {
  readonly #versions: Table<{ since: number }>;
  readonly #endings: Table<VersionEnding>;

  constructor({ records }: Storage, workflow: string) {
    this.#versions = new Table(records, `versions#${digest(workflow)}`);
    this.#endings = new Table(records, `version-endings#${digest(workflow)}`);
  }

  /** The earliest time is kept. */
  async add(version: string, since: number): Promise<void> {
    const known = await this.#versions.get(version);
    if (!known || since < known.since) await this.#versions.put(version, { since }, known ? [] : [isNew]);
  }

  /** When each version was first seen. */
  async list(): Promise<Map<string, number>> {
    return new Map((await this.#versions.query()).map(({ sort, item }) => [sort, item.since]));
  }

  /** A resumed run replaces its earlier ending on the same version. A rehearsal does none of the work, and is left out. */
  async addEnding({ id, version, ok, createdAt, items, profile, isRehearsal }: RunSummary): Promise<void> {
    if (ok !== null && !isRehearsal)
      await this.#endings.put(`${version}#${createdAt}#${digest(id)}`, {
        ok,
        createdAt,
        items,
        profile: profile ?? undefined,
      });
  }

  /** Newest first. */
  async endingsOf(version: string, limit: number): Promise<VersionEnding[]> {
    return (await this.#endings.query({ prefix: `${version}#`, descending: true, limit })).map(({ item }) => item);
  }
}

export async function saveVersion(storage: Storage, bundle: Bundle): Promise<string> {
  const version = versionOf(bundle);
  if ((await storage.blobs.sizeOf(`versions/${version}`)) === undefined)
    await storage.blobs.put(`versions/${version}`, packBundle(bundle));
  await new VersionHistory(storage, bundle.name).add(version, storage.clock.now());
  return version;
}

export async function loadVersion(blobs: Blobs, version: string): Promise<Bundle> {
  const stream = await blobs.get(`versions/${version}`);
  if (stream) return unpackBundle(await buffer(stream));
  throw new StepwrightError('MissingVersionError', `The workflow version ${version} is no longer stored.`);
}

import { countsOf, ItemStatus, type ItemCounts } from '../../contract/items.ts';
import type { RunItem } from '../../contract/stored-run.ts';
import type { Version } from '../../contract/versions.ts';
import { inParallel } from '../../core/async.ts';
import { InputError, NotFoundError } from '../../core/errors.ts';
import type { Storage } from '../../storage/ports.ts';
import { indexKey, newestRuns } from '../../storage/run-store.ts';
import { Table } from '../../storage/table.ts';
import { loadVersion, VersionHistory } from '../../storage/versions.ts';
import { versionOf, type Bundle } from '../../workflow/bundle/bundle.ts';
import { summaryOf } from '../lifecycle/record.ts';

const countedRuns = 1000;
const shortestId = 6;

/** The versions of one workflow. `current` is undefined if its files are gone. */
export class Versions {
  readonly #storage: Storage;
  readonly #workflow: string;
  readonly #history: VersionHistory;
  readonly #current: { id: string; bundle: Bundle } | undefined;

  constructor(storage: Storage, workflow: string, current: Bundle | undefined) {
    this.#storage = storage;
    this.#workflow = workflow.normalize('NFC');
    this.#history = new VersionHistory(storage, this.#workflow);
    this.#current = current && { id: versionOf(current), bundle: current };
  }

  /** Newest first. The figures of each are read only when it is reached. */
  async *list(after?: string): AsyncGenerator<Version> {
    const known = [...(await this.#known())].sort(([a, first], [b, second]) => second - first || a.localeCompare(b));
    for (const [id, since] of known.slice(known.findIndex(([id]) => id === after) + 1)) {
      const endings = await this.#history.endingsOf(id, countedRuns);
      yield {
        id,
        isCurrent: id === this.#current?.id,
        since: Number.isFinite(since) ? new Date(since).toISOString() : null,
        lastRunAt: endings[0]?.createdAt ?? null,
        runs: endings.length,
        ok: endings.filter(({ ok }) => ok).length,
        items: sumOf(endings.flatMap(({ items }) => items ?? [])),
      };
    }
  }

  /** `name` is an id, the start of one, or "current". */
  async open(name: string): Promise<Bundle> {
    if (this.#current && ['current', this.#current.id].includes(name)) return this.#current.bundle;
    const ids = [...(await this.#known()).keys()];
    const [id, other] = name.length < shortestId ? [] : ids.filter((each) => each.startsWith(name.toLowerCase()));
    if (other) throw new InputError(`Several versions start with "${name}". Give more of the id.`);
    if (id) return id === this.#current?.id ? this.#current.bundle : loadVersion(this.#storage.blobs, id);
    const remedy = `"stepwright versions" lists them. Give at least ${shortestId} characters of an id.`;
    throw new NotFoundError(`The workflow ${this.#workflow} has no version "${name}". ${remedy}`);
  }

  async #known(): Promise<Map<string, number>> {
    await addEarlierRuns(this.#storage);
    const known = await this.#history.list();
    if (this.#current && !known.has(this.#current.id)) known.set(this.#current.id, Infinity);
    if (known.size > 0) return known;
    throw new NotFoundError(`There is no workflow "${this.#workflow}", and none of that name has run.`);
  }
}

function sumOf(counts: ItemCounts[]): ItemCounts | null {
  if (counts.length === 0) return null;
  const sum = (field: keyof ItemCounts): number => counts.reduce((total, each) => total + (each[field] ?? 0), 0);
  return countsOf(sum('total'), Object.fromEntries(ItemStatus.options.map((status) => [status, sum(status)])));
}

/** Release 0.1.0 kept no history, so it is made once from the stored runs. An interrupted call is continued. */
async function addEarlierRuns(storage: Storage): Promise<void> {
  const upgrades = new Table<{ after?: string; isDone?: true }>(storage.records, 'upgrades');
  const { after, isDone } = (await upgrades.get('version-history')) ?? {};
  if (isDone) return;
  const runs: RunItem[] = [];
  for await (const run of newestRuns(storage, after)) {
    if (runs.push(run) < 100) continue;
    await addRuns(storage, runs.splice(0));
    await upgrades.update('version-history', { set: { after: indexKey(run) } });
  }
  await addRuns(storage, runs);
  await upgrades.update('version-history', { set: { isDone: true } });
}

async function addRuns(storage: Storage, runs: RunItem[]): Promise<void> {
  await inParallel(runs, (run) => new VersionHistory(storage, run.workflow).addEnding(summaryOf(run)));
  // The runs come newest first, so this keeps the first run of each version.
  const firsts = new Map(runs.map((run) => [run.version, run]));
  await inParallel([...firsts.values()], ({ workflow, version, createdAt }) =>
    new VersionHistory(storage, workflow).add(version, Date.parse(createdAt)),
  );
}

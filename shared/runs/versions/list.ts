import { countsOf, ItemStatus, type ItemCounts } from '../../contract/items.ts';
import type { RunItem } from '../../contract/stored-run.ts';
import type { Version } from '../../contract/versions.ts';
import { inParallel } from '../../core/async.ts';
import { ignoreNamed, InputError, NotFoundError } from '../../core/errors.ts';
import { upgradeRuns } from '../../storage/earlier-runs.ts';
import type { Storage } from '../../storage/ports.ts';
import { RunStore } from '../../storage/run-store.ts';
import { loadVersion, VersionHistory } from '../../storage/versions.ts';
import { versionOf, type Bundle } from '../../workflow/bundle/bundle.ts';
import { summaryOf } from '../lifecycle/record.ts';

const countedRuns = 1000;
const shortestId = 6;

/** The versions of one workflow. */
export class Versions {
  readonly #storage: Storage;
  readonly #workflow: string;
  readonly #history: VersionHistory;
  readonly #readCurrent: () => Promise<Bundle | undefined>;

  /** `readCurrent` returns undefined if the workflow's files are gone. */
  constructor(storage: Storage, workflow: string, readCurrent: () => Promise<Bundle | undefined>) {
    this.#storage = storage;
    this.#workflow = workflow.normalize('NFC');
    this.#history = new VersionHistory(storage, this.#workflow);
    this.#readCurrent = readCurrent;
  }

  /** Newest first. `counts` says which profiles' runs count. */
  async *list(after?: string, counts = (_profile: string | undefined) => true): AsyncGenerator<Version> {
    const { dates, current } = await this.#known();
    const known = [...dates].sort(([a, first], [b, second]) => second - first || a.localeCompare(b));
    for (const [id, since] of known.slice(known.findIndex(([id]) => id === after) + 1)) {
      const endings = (await this.#history.endingsOf(id, countedRuns)).filter(({ profile }) => counts(profile));
      yield {
        id,
        isCurrent: id === current?.id,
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
    // A run's page asks by the whole id, and must work whatever state the folder is in.
    const stored =
      /^[\da-f]{32}$/.test(name) &&
      (await loadVersion(this.#storage.blobs, name).catch(ignoreNamed('MissingVersionError')));
    if (stored && stored.name === this.#workflow) return stored;
    const { dates, current } = await this.#known();
    if (current && name === 'current') return current.bundle;
    const ids = [...dates.keys()];
    const [id, other] = name.length < shortestId ? [] : ids.filter((each) => each.startsWith(name.toLowerCase()));
    if (other) throw new InputError(`Several versions start with "${name}". Give more of the id.`);
    if (id) return id === current?.id ? current.bundle : loadVersion(this.#storage.blobs, id);
    const remedy = `"stepwright versions" lists them. Give at least ${shortestId} characters of an id.`;
    throw new NotFoundError(`The workflow ${this.#workflow} has no version "${name}". ${remedy}`);
  }

  async #known(): Promise<{ dates: Map<string, number>; current: { id: string; bundle: Bundle } | undefined }> {
    await addEarlierRuns(this.#storage);
    const [dates, bundle] = await Promise.all([this.#history.list(), this.#readCurrent()]);
    const current = bundle && { id: versionOf(bundle), bundle };
    if (current && !dates.has(current.id)) dates.set(current.id, Infinity);
    if (dates.size > 0) return { dates, current };
    throw new NotFoundError(`There is no workflow "${this.#workflow}", and none of that name has run.`);
  }
}

function sumOf(counts: ItemCounts[]): ItemCounts | null {
  if (counts.length === 0) return null;
  const sum = (field: keyof ItemCounts): number => counts.reduce((total, each) => total + (each[field] ?? 0), 0);
  return countsOf(sum('total'), Object.fromEntries(ItemStatus.options.map((status) => [status, sum(status)])));
}

/** Release 0.1.0 kept no history, so it is made once from the stored runs. */
function addEarlierRuns(storage: Storage): Promise<void> {
  return upgradeRuns(storage, { name: 'version-history', limit: 100 }, async (entries) => {
    const found = await inParallel(entries, ({ id }) => new RunStore(storage, id).findRun());
    const runs = found.filter((run) => run !== undefined);
    await addRuns(storage, runs);
  });
}

async function addRuns(storage: Storage, runs: RunItem[]): Promise<void> {
  await inParallel(runs, (run) => new VersionHistory(storage, run.workflow).addEnding(summaryOf(run)));
  // The runs come newest first, so this keeps the first run of each version.
  const firsts = new Map(runs.map((run) => [run.version, run]));
  await inParallel([...firsts.values()], ({ workflow, version, createdAt }) =>
    new VersionHistory(storage, workflow).add(version, Date.parse(createdAt)),
  );
}

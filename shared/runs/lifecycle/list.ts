// Finds runs. The index narrows the search, so its cost follows the runs that match and not all that are stored.
import type { RunSummary, Status } from '../../contract/run.ts';
import type { RunItem } from '../../contract/stored-run.ts';
import { inParallel } from '../../core/async.ts';
import { ConflictError, InputError } from '../../core/errors.ts';
import { indexEarlierRuns } from '../../storage/earlier-runs.ts';
import type { Scope } from '../../storage/api-keys.ts';
import { below, intersection, union, type KeyList } from '../../storage/key-lists.ts';
import type { Storage } from '../../storage/ports.ts';
import { idAt, idWord, isOk, RunIndex, statesWith, wordsIn } from '../../storage/run-index.ts';
import { RunStore } from '../../storage/run-store.ts';
import { reachesRun } from '../access/permissions.ts';
import { summaryOf } from './record.ts';

export interface RunFilter {
  workflow?: string | undefined;
  status?: Status | undefined;
  /** A run that has not ended is neither. */
  ok?: boolean | undefined;
  /** Each of its words must begin a word of the run. */
  search?: string | undefined;
  /** The run was created at or between these times, in the form of `toISOString`. */
  since?: string | undefined;
  until?: string | undefined;
}

/** These narrow a search enough. Any further words are checked on each run. */
const wordsLookedUp = 10;
const everything: Scope = { workflows: null, profiles: null };
/** The start of a UUID, as lists show it or longer. */
const shortId = /^[\da-f]{8}(-[\da-f-]{0,26})?$/i;
const wholeId = /^[\da-f]{8}-[\da-f-]{27}$/i;

/** Newest first. */
export async function listRuns(storage: Storage, filter: RunFilter & { limit?: number }): Promise<RunSummary[]> {
  const found: RunSummary[] = [];
  for await (const run of findRuns(storage, filter)) if (found.push(summaryOf(run)) === filter.limit) break;
  return found;
}

export async function* findRuns(storage: Storage, filter: RunFilter, scope = everything): AsyncGenerator<RunItem> {
  for await (const { run, isMatch } of candidatesFor(storage, filter, scope)) if (isMatch) yield run;
}

/** Yields each run within the scope that had to be read, newest first. `after` is the index key of the last one seen. */
export async function* candidatesFor(
  storage: Storage,
  filter: RunFilter,
  scope: Scope,
  after?: string,
): AsyncGenerator<{ run: RunItem; isMatch: boolean }> {
  const { since = '', until = '9' } = filter;
  if (since > until) throw new InputError('The first date is after the last one. Swap them.', { field: 'since' });
  const index = new RunIndex(storage.records);
  const words = wordsToFind(filter.search);
  const ofState = stateList(index, filter, scope);
  const ofProfiles = scope.profiles ? index.ofProfiles(scope.profiles, scope.id) : undefined;
  if (ofState || ofProfiles || words.length > 0) await indexEarlierRuns(storage);
  const ofWords = await inParallel(words.slice(0, wordsLookedUp), async (forms) => {
    const lists = await Promise.all(forms.map((start) => index.withWord(start)));
    return lists.every((list) => list !== undefined) ? union(lists) : undefined;
  });
  const lists = [ofState, ofProfiles, ...ofWords].filter((list) => list !== undefined);
  const newest = intersection(lists.length > 0 ? lists : [index.all()], since);

  const read = async (key: string): Promise<{ run: RunItem; isMatch: boolean }[]> => {
    const run = await new RunStore(storage, idAt(key)).findRun();
    if (!run || !reachesRun(scope, run)) return [];
    const own = words.length > 0 ? await index.words(run) : [];
    const isOwn = (start: string): boolean => own.some((word) => word.startsWith(start));
    return [{ run, isMatch: hasState(run, filter) && words.every((forms) => forms.some(isOwn)) }];
  };
  let key = await newest(after !== undefined && after < `${until}$` ? below(after) : `${until}$`);
  // Most callers want only the first few.
  for (let size = 25; key; size = 100) {
    const keys: string[] = [];
    for (; key && keys.length < size; key = await newest(below(key))) keys.push(key);
    yield* (await inParallel(keys, read)).flat();
  }
}

/** Returns the whole id of the run whose id begins with `given`. Anything else is returned as it is. */
export async function wholeIdOf(storage: Storage, given: string, scope = everything): Promise<string> {
  if (!shortId.test(given)) return given;
  const ids: string[] = [];
  for await (const { id } of findRuns(storage, { search: given }, scope)) {
    if (id === given) return id;
    if (id.startsWith(given.toLowerCase())) ids.push(id);
  }
  if (ids.length > 1)
    throw new ConflictError(`Several runs have an id that begins with ${given}. Use one of these: ${ids.join(', ')}.`);
  return ids[0] ?? given;
}

/** Opens a run by its id, or by the first eight or more characters of it. */
export async function runStoreOf(storage: Storage, id: string): Promise<RunStore> {
  return new RunStore(storage, await wholeIdOf(storage, id));
}

/** A run must have each word, in one of its forms. */
function wordsToFind(search = ''): string[][] {
  const text = search.trim();
  if (text.length > 8 && (shortId.test(text) || wholeId.test(text))) return [[idWord(text)]];
  const words = [...new Set(wordsIn(text))];
  if (text && words.length === 0)
    throw new InputError('The search has no letter or digit. Search for a word or a number.', { field: 'search' });
  return words.map((word) => (/^[\da-f]{4,8}$/.test(word) ? [word, idWord(word)] : [word]));
}

/** Undefined if runs of any workflow and in any state will do. */
function stateList(index: RunIndex, { workflow, status, ok }: RunFilter, scope: Scope): KeyList | undefined {
  const workflows = workflow === undefined ? scope.workflows : [workflow.normalize('NFC')];
  const states = status === undefined && ok === undefined ? undefined : statesWith(status, ok);
  if (!workflows && !states) return undefined;
  const reached = workflows?.filter((name) => scope.workflows?.includes(name) ?? true) ?? [undefined];
  return union(reached.flatMap((name) => (states ?? [undefined]).map((state) => index.of(name, state))));
}

function hasState(run: RunItem, { status = run.status, ok }: RunFilter): boolean {
  return run.status === status && (ok === undefined || isOk(run) === ok);
}

// Lists of runs by time, one for each thing that runs are filtered by. An entry is written before the run changes and
// removed afterwards, so a list can hold too much but never too little. Readers check each run that it names.
import { hasOpenItems } from '../contract/items.ts';
import type { Status } from '../contract/run.ts';
import { hasEnded, type RunItem } from '../contract/stored-run.ts';
import { limits } from '../core/limits.ts';
import { itemCountsOf } from './items.ts';
import { inMemory, inTable, union, type KeyList } from './key-lists.ts';
import type { Records, Row } from './ports.ts';
import { digest, putAll, Table } from './table.ts';

/** `attention` is for a run that has completed and is not ok. */
export type RunState = 'open' | 'ok' | 'attention' | 'failed' | 'cancelled';

/** Past this many longer words, reading the runs themselves finds matches sooner. */
const maxLongerWords = 500;
const maxWordLength = 40;

export function indexKey({ createdAt, id }: Pick<RunItem, 'createdAt' | 'id'>): string {
  return `${createdAt}#${id}`;
}

export function idAt(key: string): string {
  return key.slice(key.lastIndexOf('#') + 1);
}

/** Splits text into words, without case and accents. */
export function wordsIn(text: string): string[] {
  const plain = text.toLowerCase().normalize('NFKD').replace(/\p{M}/gu, '');
  return (plain.match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => Array.from(word).slice(0, maxWordLength).join(''));
}

/** A run's id is a word of its own kind, so that a search for a letter or two does not find ids. */
export function idWord(id: string): string {
  return `=${id.toLowerCase()}`;
}

/** Null until the run has ended. */
export function isOk(run: RunItem): boolean | null {
  const items = itemCountsOf(run);
  return hasEnded(run)
    ? run.status === 'completed' && run.outcome !== 'failure' && !(items && hasOpenItems(items))
    : null;
}

export function statesWith(status: Status | undefined, ok: boolean | undefined): RunState[] {
  const states: [RunState, Status[], boolean | null][] = [
    ['open', ['queued', 'running', 'waiting'], null],
    ['ok', ['completed'], true],
    ['attention', ['completed'], false],
    ['failed', ['failed'], false],
    ['cancelled', ['cancelled'], false],
  ];
  return states
    .filter(([, statuses, verdict]) => (!status || statuses.includes(status)) && (ok === undefined || ok === verdict))
    .map(([state]) => state);
}

function statesOf(run: RunItem): RunState[] {
  // Settling its unknown items can make a run ok after it has ended.
  const mayBecomeOk = run.status === 'completed' && !!run.itemsUnknown;
  return statesWith(run.status, mayBecomeOk ? undefined : (isOk(run) ?? undefined));
}

const endWordsOf = ({ outcome, reason }: RunItem): string[] => wordsIn(outcome ?? reason ?? '').slice(0, 20);
const ofProfile = (profile: string): string => `runs-of-profile#${digest(profile)}`;
const ofKey = (keyId: string): string => `runs-of-key#${digest(keyId)}`;
const ofWorkflow = (workflow: string | undefined, state?: RunState): string =>
  ['runs-of', workflow === undefined ? 'any' : digest(workflow), state ?? 'any'].join('#');
// One partition takes only so many writes, so the words are spread by their first letter.
const ofWord = (word: string): string => `runs-by-word#${word.codePointAt(0)}`;

export class RunIndex {
  /** Every run. Release 0.1.0 kept only this list, and its entries lack `isIndexed`. */
  readonly runs: Table<{ id: string; isIndexed?: true }>;
  readonly #records: Records;

  constructor(records: Records) {
    this.runs = new Table(records, 'runs');
    this.#records = records;
  }

  /** `texts` are what the run can be searched for, most telling first. It is safe to repeat. */
  async add(run: RunItem, texts: string[]): Promise<void> {
    const given = new Set([idWord(run.id), ...texts.flatMap(wordsIn)]);
    const words = [...given].slice(0, limits.searchWords);
    await Promise.all([
      putAll(this.#records, [...fixedEntries(run), ...wordEntries(run, 'start', words)]),
      this.enter(run),
    ]);
    await this.runs.put(indexKey(run), { id: run.id, isIndexed: true });
  }

  /** Lists the run under its state. Call it before the run gets that state. */
  enter(run: RunItem): Promise<void> {
    const words = wordEntries(run, `end ${run.resumes ?? 0}`, endWordsOf(run));
    return putAll(this.#records, [...stateEntries(run, statesOf(run)), ...words]);
  }

  /** Call it with the run as it was, once it has ended or has been reopened. */
  leave(run: RunItem): Promise<void> {
    return this.#records.delete(stateEntries(run, statesOf(run)));
  }

  /** Removes the run from every list but `runs`. */
  async remove(run: RunItem): Promise<void> {
    const words = new Set((await this.#wordsOf(run).query()).flatMap(({ item }) => item.words));
    const ofWords = [...words].map((word) => wordEntry(run, word));
    const states = stateEntries(run, statesWith(undefined, undefined));
    await this.#records.delete([...fixedEntries(run), ...states, ...ofWords]);
    await this.#wordsOf(run).clear();
  }

  /** The words that the run is found by now. */
  async words(run: RunItem): Promise<string[]> {
    return [...((await this.#wordsOf(run).get('start'))?.words ?? []), ...endWordsOf(run)];
  }

  all(): KeyList {
    return inTable(this.runs);
  }

  /** Undefined stands for any workflow or any state, but not for both. */
  of(workflow: string | undefined, state: RunState | undefined): KeyList {
    return this.#list(ofWorkflow(workflow, state));
  }

  /** The runs with one of these profiles, and those started by the key that is limited to them. */
  ofProfiles(profiles: string[], keyId = ''): KeyList {
    return union([...profiles.map(ofProfile), ofKey(keyId)].map((partition) => this.#list(partition)));
  }

  /** The runs with a word that begins so. Undefined if those words are too many to list. */
  async withWord(start: string): Promise<KeyList | undefined> {
    const table = new Table(this.#records, ofWord(start));
    const longer: string[] = [];
    // "$" sorts after the "#" that ends a word, and before all that can go on with one.
    for await (const { sort } of table.scan(start, { from: `${start}$` }))
      if (longer.push(sort.slice(sort.indexOf('#') + 1)) > maxLongerWords) return undefined;
    return union([inTable(table, `${start}#`), inMemory(longer)]);
  }

  #list(partition: string): KeyList {
    return inTable(new Table(this.#records, partition));
  }

  #wordsOf({ id }: RunItem): Table<{ words: string[] }> {
    return new Table(this.#records, `words#${id}`);
  }
}

function fixedEntries(run: RunItem): Row[] {
  const partitions = [ofWorkflow(run.workflow)];
  if (run.profile !== undefined) partitions.push(ofProfile(run.profile));
  if (run.limitedTo) partitions.push(ofKey(run.limitedTo.keyId ?? ''));
  return partitions.map((partition) => ({ partition, sort: indexKey(run), item: {} }));
}

function stateEntries(run: RunItem, states: RunState[]): Row[] {
  const partitions = states.flatMap((state) => [ofWorkflow(undefined, state), ofWorkflow(run.workflow, state)]);
  return partitions.map((partition) => ({ partition, sort: indexKey(run), item: {} }));
}

/** The words are also noted with the run, so that its deletion finds their entries. */
function wordEntries(run: RunItem, name: string, words: string[]): Row[] {
  const note = { partition: `words#${run.id}`, sort: name, item: { words } };
  return words.length > 0 ? [note, ...[...new Set(words)].map((word) => wordEntry(run, word))] : [];
}

function wordEntry(run: RunItem, word: string): Row {
  return { partition: ofWord(word), sort: `${word}#${indexKey(run)}`, item: {} };
}

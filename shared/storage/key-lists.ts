// Sorted lists of keys, which are read from the greatest down and can be combined without reading any of them whole.
import type { Table } from './table.ts';

/** Returns the greatest key that is at most `bound`. Each call's bound is at most that of the call before. */
export type KeyList = (bound: string) => Promise<string | undefined>;

/** The keys are the table's own, less `prefix`. They are read a page at a time. */
export function inTable(table: Table<object>, prefix = ''): KeyList {
  let [page, isLastPage, limit]: [string[], boolean, number] = [[], false, 25];
  return async (bound) => {
    while ((page.at(-1) ?? '') > bound) page.pop();
    if (page.length === 0 && !isLastPage) {
      const rows = await table.query({ from: prefix + bound, descending: true, limit });
      page = rows.flatMap(({ sort }) => (sort.startsWith(prefix) ? [sort.slice(prefix.length)] : [])).reverse();
      [isLastPage, limit] = [page.length < limit, Math.min(limit * 4, 1000)];
    }
    return page.at(-1);
  };
}

export function inMemory(keys: string[]): KeyList {
  const sorted = keys.toSorted();
  return async (bound) => sorted.findLast((key) => key <= bound);
}

export function union(lists: KeyList[]): KeyList {
  return async (bound) => (await Promise.all(lists.map((list) => list(bound)))).filter(Boolean).sort().at(-1);
}

/** The lists take turns to skip ahead, so the shortest decides how much is read. Keys below `floor` are not sought. */
export function intersection(lists: KeyList[], floor: string): KeyList {
  return async (bound) => {
    for (let key = bound; ;) {
      const found = await Promise.all(lists.map((list) => list(key)));
      const [least] = found.map((each) => each ?? '').sort();
      if (!least || least < floor) return undefined;
      if (found.every((each) => each === least)) return least;
      key = least;
    }
  };
}

/** A bound that admits every key below this one. Keys are ASCII. */
export function below(key: string): string {
  return `${key.slice(0, -1)}${String.fromCharCode(key.charCodeAt(key.length - 1) - 1)}\x7f`;
}

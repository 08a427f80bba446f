import { InputError } from '../core/errors.ts';
import { jsonBytes } from '../core/json.ts';
import { MB } from '../core/limits.ts';

/** This stops a request from reading every row when its filter matches few of them. */
const maxRowsPerPage = 2000;

export interface Page<T> {
  items: T[];
  next: string | null;
}

export function cursorOf(position: string): string {
  return Buffer.from(position).toString('base64url');
}

export function positionOf(cursor: string | undefined, format = /^.+$/s): string | undefined {
  if (cursor === undefined) return undefined;
  const position = Buffer.from(cursor, 'base64url').toString();
  if (cursorOf(position) === cursor && format.test(position)) return position;
  throw new InputError("The cursor is not valid for this list. Pass the previous page's next unchanged.", {
    field: 'cursor',
  });
}

/** A row is a position and an item, which is undefined if filtered out. `last` is the last position read. */
export async function pageOf<T>(
  rows: AsyncIterable<[string, T | undefined]> | Iterable<[string, T | undefined]>,
  limit: number,
  maxRows = maxRowsPerPage,
): Promise<Page<T> & { last?: string | undefined }> {
  const items: T[] = [];
  let [read, bytes] = [0, 0];
  let last: string | undefined;
  for await (const [position, item] of rows) {
    if (last !== undefined && (items.length === limit || read === maxRows || bytes > MB))
      return { items, next: cursorOf(last), last };
    if (item !== undefined) {
      items.push(item);
      bytes += jsonBytes(item);
    }
    [read, last] = [read + 1, position];
  }
  return { items, next: null, last };
}

export function pageResponse({ items, next }: Page<unknown>): Response {
  return Response.json({ items, next });
}

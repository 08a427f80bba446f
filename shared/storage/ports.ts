// The two interfaces that every store is built on. Each operation maps directly to one of DynamoDB or S3.
import type { Readable } from 'node:stream';
import type { Clock } from '../core/clock.ts';

export interface Key {
  partition: string;
  sort: string;
  /** A `put` need not reach the disk before the next other write does. A power cut before that may lose it. */
  mayLag?: boolean;
}

export type Item = Record<string, unknown>;
export type Row = Key & { item: Item };
type Scalar = string | number | boolean;

export type Clause =
  | { field: string; equals: Scalar }
  | { field: string; below: number }
  | { field: string; exists: boolean }
  | { anyOf: Clause[] };

export interface Change<T = Item> {
  /** A field that is set to undefined is removed. */
  set?: Partial<T>;
  add?: { [Field in keyof T]?: number };
}

export interface Query {
  prefix?: string;
  /** The first sort key to return, in the direction of the query. Not together with `prefix`. */
  from?: string;
  descending?: boolean;
  limit?: number;
}

/** Small items. Reads see every finished write, and sort keys are ordered by their UTF-8 bytes. */
export interface Records {
  get(key: Key): Promise<Item | undefined>;
  query(partition: string, query?: Query): Promise<{ sort: string; item: Item }[]>;
  /** Replaces the item. False if a clause does not hold. */
  put(key: Key, item: Item, when?: Clause[]): Promise<boolean>;
  /** Replaces many items in few calls. Their keys must differ. If it fails, some may have been written. */
  putAll(rows: Row[]): Promise<void>;
  /** Changes or creates the item in one atomic write, and returns it. Undefined if a clause does not hold. */
  update(key: Key, change: Change, when?: Clause[]): Promise<Item | undefined>;
  delete(keys: Key[]): Promise<void>;
}

/** Large values. Writes are atomic. Keys never contain text from a user. */
export interface Blobs {
  put(key: string, content: Buffer | { file: string } | Readable): Promise<void>;
  get(key: string): Promise<Readable | undefined>;
  /** Undefined if there is no such blob. */
  sizeOf(key: string): Promise<number | undefined>;
  copy(from: string, to: string): Promise<void>;
  delete(key: string): Promise<void>;
  /** Deletes every blob whose key starts with `folder/`. */
  deleteFolder(folder: string): Promise<void>;
}

export interface Storage {
  records: Records;
  blobs: Blobs;
  clock: Clock;
}

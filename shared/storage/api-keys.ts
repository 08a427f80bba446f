import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Access } from '../contract/access.ts';
import type { Storage } from './ports.ts';
import { Table } from './table.ts';

/** What a key is allowed. */
export type Grant = Pick<Access, 'role' | 'workflows' | 'profiles' | 'expiresAt'>;

export const fullGrant: Grant = { role: 'admin', workflows: null, profiles: null, expiresAt: null };

/** Whoever holds a key. The key that a server makes for itself is not stored, and has no id. */
export interface Caller extends Grant {
  id?: string;
  name: string;
}

/** What decides which workflows, profiles and runs a key reaches. */
export type Scope = Pick<Caller, 'id' | 'workflows' | 'profiles'>;

export function hasExpired({ expiresAt }: Grant, now: number): boolean {
  return expiresAt !== null && Date.parse(expiresAt) <= now;
}

export interface KeyInfo extends Caller {
  id: string;
  createdAt: string;
}

/** A key from before there were roles has no grant, and is an admin. */
type KeyItem = Omit<KeyInfo, keyof Grant> & Partial<Grant> & { hash: string };

function infoOf({ id, name, createdAt, hash: _hash, ...grant }: KeyItem): KeyInfo {
  return { id, name, createdAt, ...fullGrant, ...grant };
}

/** A key is 256 random bits, so a fast hash keeps it as safe as a slow one. */
function hashOf(key: string): Buffer {
  return createHash('sha256').update(key).digest();
}

/** Release 0.1.0 takes every key for an admin. It must not recognise one that has less, as after a rollback. */
function storedHashOf(key: string, { role, workflows, profiles, expiresAt }: Grant): Buffer {
  return hashOf(isDeepStrictEqual({ role, workflows, profiles, expiresAt }, fullGrant) ? key : `limited ${key}`);
}

export function isSameKey(given: string, known: string): boolean {
  return timingSafeEqual(hashOf(given), hashOf(known));
}

export function newKey(): { id: string; key: string } {
  const id = randomBytes(6).toString('hex');
  return { id, key: `sw_${id}_${randomBytes(32).toString('hex')}` };
}

export class ApiKeys {
  readonly #table: Table<KeyItem>;

  constructor({ records }: Storage) {
    this.#table = new Table(records, 'api-keys');
  }

  /** Only the key's hash is stored. */
  async create(name: string, grant: Partial<Grant> = {}): Promise<KeyInfo & { key: string }> {
    const { id, key } = newKey();
    const info = { id, name, createdAt: new Date().toISOString(), ...fullGrant, ...grant };
    await this.#table.put(id, { ...info, hash: storedHashOf(key, info).toString('hex') });
    return { ...info, key };
  }

  async list(): Promise<KeyInfo[]> {
    const keys = (await this.#table.query()).map(({ item }) => infoOf(item));
    return keys.sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  }

  revoke(id: string): Promise<void> {
    return this.#table.delete(id);
  }

  /** Also finds a key that has expired. */
  async find(key: string): Promise<KeyInfo | undefined> {
    const [, id] = /^sw_([\da-f]{12})_[\da-f]{64}$/.exec(key) ?? [];
    const known = id === undefined ? undefined : await this.#table.get(id);
    if (!known) return undefined;
    const info = infoOf(known);
    return timingSafeEqual(storedHashOf(key, info), Buffer.from(known.hash, 'hex')) ? info : undefined;
  }
}

import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Storage } from './ports.ts';
import { Table } from './table.ts';

export interface KeyInfo {
  id: string;
  name: string;
  createdAt: string;
}

/** A key is 256 random bits, so a fast hash keeps it as safe as a slow one. */
function hashOf(key: string): Buffer {
  return createHash('sha256').update(key).digest();
}

export function isSameKey(given: string, known: string): boolean {
  return timingSafeEqual(hashOf(given), hashOf(known));
}

export function newKey(): { id: string; key: string } {
  const id = randomBytes(6).toString('hex');
  return { id, key: `sw_${id}_${randomBytes(32).toString('hex')}` };
}

export class ApiKeys {
  readonly #table: Table<KeyInfo & { hash: string }>;

  constructor({ records }: Storage) {
    this.#table = new Table(records, 'api-keys');
  }

  /** Only the key's hash is stored. */
  async create(name: string): Promise<KeyInfo & { key: string }> {
    const { id, key } = newKey();
    const info = { id, name, createdAt: new Date().toISOString() };
    await this.#table.put(id, { ...info, hash: hashOf(key).toString('hex') });
    return { ...info, key };
  }

  async list(): Promise<KeyInfo[]> {
    const keys = (await this.#table.query()).map(({ item: { id, name, createdAt } }) => ({ id, name, createdAt }));
    return keys.sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  }

  revoke(id: string): Promise<void> {
    return this.#table.delete(id);
  }

  async accepts(key: string): Promise<boolean> {
    const [, id] = /^sw_([\da-f]{12})_[\da-f]{64}$/.exec(key) ?? [];
    const known = id === undefined ? undefined : await this.#table.get(id);
    return known !== undefined && timingSafeEqual(hashOf(key), Buffer.from(known.hash, 'hex'));
  }
}

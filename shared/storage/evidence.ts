import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import type { StepEvidence } from '../contract/evidence.ts';
import { limits } from '../core/limits.ts';
import type { Blobs, Storage } from './ports.ts';
import { digest, isNew, ordinal, Table } from './table.ts';

/** Each has a cap of its own, so that none can use up the room of another. */
export type EvidenceQuota = keyof typeof limits.evidenceBytes;

export interface EvidenceQuery {
  item?: number | undefined;
  /** The id of the first step to return. */
  from?: string | undefined;
  newestFirst?: boolean;
}

/** Ids sort by time, across all flows of a run. */
export function evidenceId(now: number, flowId: string, seq: number): string {
  return `${ordinal(now)}-${digest(flowId).slice(0, 8)}-${ordinal(seq)}`;
}

export function newEvidenceFile(extension: 'jpg' | 'zip'): string {
  return `${randomUUID()}.${extension}`;
}

/** A run's evidence: a record for each browser step, and the pictures and traces that the records name. */
export class EvidenceStore {
  readonly #blobs: Blobs;
  readonly #folder: string;
  readonly #steps: Table<StepEvidence>;
  /** Its keys are an item's index and a step's id, so one item's steps are one range. */
  readonly #byItem: Table<{ id: string }>;
  readonly #usage: Table<Partial<Record<EvidenceQuota, number>>>;

  constructor({ records, blobs }: Storage, runId: string) {
    this.#blobs = blobs;
    this.#folder = `runs/${runId}/evidence`;
    this.#steps = new Table(records, `evidence#${runId}`);
    this.#byItem = new Table(records, `evidence-items#${runId}`);
    this.#usage = new Table(records, `evidence-usage#${runId}`);
  }

  async add(step: StepEvidence): Promise<void> {
    const { id, item } = step;
    await Promise.all([this.replace(step), item !== undefined && this.#byItem.put(`${ordinal(item)}#${id}`, { id })]);
  }

  async replace(step: StepEvidence): Promise<void> {
    await this.#steps.put(step.id, step);
  }

  async *list({ item, from, newestFirst: descending = false }: EvidenceQuery = {}): AsyncGenerator<StepEvidence> {
    if (item === undefined) {
      // DynamoDB refuses an empty key.
      const start = from ?? (descending ? undefined : '0');
      for await (const row of this.#steps.scan('', { from: start, descending })) yield row.item;
      return;
    }
    const prefix = `${ordinal(item)}#`;
    for await (const row of this.#byItem.scan(prefix, { from: from && prefix + from, descending })) {
      const step = await this.#steps.get(row.item.id);
      if (step) yield step;
    }
  }

  /** Counts bytes against a quota, for all flows at once. Returns false once it is used up. */
  async reserve(quota: EvidenceQuota, bytes: number): Promise<boolean> {
    const used = await this.#usage.update('bytes', { add: { [quota]: bytes } });
    return (used?.[quota] ?? 0) <= limits.evidenceBytes[quota];
  }

  /** Returns true for only one caller, so that a run warns once of each full quota. */
  claimWarning(quota: EvidenceQuota): Promise<boolean> {
    return this.#usage.put(`warned#${quota}`, {}, [isNew]);
  }

  putFile(name: string, content: Buffer | { file: string }): Promise<void> {
    return this.#blobs.put(this.#keyOf(name), content);
  }

  openFile(name: string): Promise<Readable | undefined> {
    return this.#blobs.get(this.#keyOf(name));
  }

  /** Returns the blob's key, or undefined if the run has no such file. `name` may be any text. */
  async findFile(name: string): Promise<string | undefined> {
    const key = /^[\da-f-]{36}\.(jpg|zip)$/.test(name) ? this.#keyOf(name) : undefined;
    return key && (await this.#blobs.sizeOf(key)) !== undefined ? key : undefined;
  }

  /** The files are deleted with the rest of the run's blobs. */
  async clear(): Promise<void> {
    await Promise.all([this.#steps.clear(), this.#byItem.clear(), this.#usage.clear()]);
  }

  #keyOf(name: string): string {
    return `${this.#folder}/${name.replace('.', '-')}`;
  }
}

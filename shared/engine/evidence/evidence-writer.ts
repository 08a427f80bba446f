import { Serial } from '../../core/async.ts';
import { asError } from '../../core/errors.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import type { EvidenceQuota, EvidenceStore } from '../../storage/evidence.ts';

const mostWaitingWrites = 8;
const cap = (quota: EvidenceQuota): string => formatBytes(limits.evidenceBytes[quota]);
const warnings: Record<EvidenceQuota, string> = {
  pictures: `The run's pictures have reached their cap of ${cap('pictures')}, so from here on only failed steps get one. To keep them all, split the work into several runs.`,
  failures: `The pictures of failed steps have used up their further ${cap('failures')}, so no more pictures are kept as evidence.`,
  traces: `The run's traces have reached their cap of ${cap('traces')}, so no more are kept. Use evidence: full for a shorter run.`,
};

/** Stores a flow's evidence behind its steps, in order and within the run's caps. A write that fails only warns. */
export class EvidenceWriter {
  readonly #store: EvidenceStore;
  readonly #warn: (text: string) => void;
  readonly #writes = new Serial();
  readonly #full = new Set<EvidenceQuota>();
  #waiting = 0;
  #isFailing = false;

  constructor(store: EvidenceStore, warn: (text: string) => void) {
    this.#store = store;
    this.#warn = warn;
  }

  /** Resolves at once, unless the store has fallen behind. Pictures would then pile up in memory. */
  async start(write: () => Promise<void>): Promise<void> {
    this.#waiting++;
    const written = this.#writes.run(async () => {
      try {
        await write();
        this.#isFailing = false;
      } catch (error) {
        if (!this.#isFailing) this.#warn(`Evidence could not be stored, and is missing: ${asError(error).message}`);
        this.#isFailing = true;
      }
      this.#waiting--;
    });
    if (this.#waiting > mostWaitingWrites) await written;
  }

  finish(): Promise<void> {
    return this.#writes.run(() => undefined);
  }

  /** False if all of the quotas are known to be used up. */
  hasRoom(quotas: EvidenceQuota[]): boolean {
    return quotas.some((quota) => !this.#full.has(quota));
  }

  /** Counts a file against the first of the quotas that has room. Returns false if none has. */
  async reserve(quotas: EvidenceQuota[], bytes: number): Promise<boolean> {
    for (const quota of quotas.filter((each) => !this.#full.has(each))) {
      if (await this.#store.reserve(quota, bytes)) return true;
      this.#full.add(quota);
      if (await this.#store.claimWarning(quota)) this.#warn(warnings[quota]);
    }
    return false;
  }
}

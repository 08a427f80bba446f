import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import type { BrowserContext } from 'playwright-core';
import { within } from '../../core/async.ts';
import { limits } from '../../core/limits.ts';
import { newEvidenceFile, type EvidenceStore } from '../../storage/evidence.ts';
import type { EvidenceWriter } from './evidence-writer.ts';

const tracingMs = 20_000;

/** One browser's traces. Each covers a limited number of steps, so that the cap holds while a long run goes on. */
export class StepTraces {
  readonly #context: BrowserContext;
  readonly #store: EvidenceStore;
  readonly #writer: EvidenceWriter;
  #current: { name: string; steps: number } | undefined;

  constructor(context: BrowserContext, store: EvidenceStore, writer: EvidenceWriter) {
    this.#context = context;
    this.#store = store;
    this.#writer = writer;
  }

  /** The name under which the trace that is being recorded will be stored. */
  get name(): string | undefined {
    return this.#current?.name;
  }

  async beforeStep(): Promise<void> {
    if (this.#current || !this.#writer.hasRoom(['traces'])) return;
    await within(tracingMs, this.#context.tracing.start({ screenshots: true, snapshots: true }));
    this.#current = { name: newEvidenceFile('zip'), steps: 0 };
  }

  async afterStep(): Promise<void> {
    if (this.#current && ++this.#current.steps >= limits.stepsInATrace) await this.save();
  }

  async save(): Promise<void> {
    const name = this.#current?.name;
    this.#current = undefined;
    if (name === undefined) return;
    await using folder = await fs.mkdtempDisposable(path.join(os.tmpdir(), 'trace-'));
    const file = path.join(folder.path, name);
    await within(tracingMs, this.#context.tracing.stop({ path: file }));
    if (await this.#writer.reserve(['traces'], (await fs.stat(file)).size)) await this.#store.putFile(name, { file });
  }
}

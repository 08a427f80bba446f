import fs from 'node:fs/promises';
import path from 'node:path';
import type { StepEvidence } from '../../contract/evidence.ts';
import { inParallel } from '../../core/async.ts';
import type { RunStore } from '../../storage/run-store.ts';

export interface CopiedEvidence {
  steps: number;
  pictures: number;
  traces: number;
}

const stepsAtOnce = 100;

/** Writes the pictures and traces under names that sort in order, and `evidence.jsonl` with a line for each step. */
export async function copyEvidence({ evidence }: RunStore, folder: string): Promise<CopiedEvidence> {
  const copied: CopiedEvidence = { steps: 0, pictures: 0, traces: 0 };
  const traces = new Map<string, Promise<string | null>>();
  const copy = async (stored: string, name: string, kind: 'pictures' | 'traces'): Promise<string | null> => {
    const content = await evidence.openFile(stored);
    if (!content) return null;
    await fs.writeFile(path.join(folder, name), content);
    copied[kind]++;
    return name;
  };
  const lineOf = async (step: StepEvidence, index: number): Promise<string> => {
    const number = String(copied.steps + index + 1).padStart(6, '0');
    const name = [number, ...(step.item === undefined ? [] : ['item', step.item]), step.node].join('-');
    if (step.trace && !traces.has(step.trace))
      traces.set(step.trace, copy(step.trace, `${number}-unmasked-trace.zip`, 'traces'));
    const [picture, trace] = await Promise.all([
      step.picture && copy(step.picture, `${name.replace(/[^\p{L}\p{N}_-]/gu, '_').slice(0, 70)}.jpg`, 'pictures'),
      step.trace && traces.get(step.trace),
    ]);
    return `${JSON.stringify({ ...step, picture, trace })}\n`;
  };

  await using list = await fs.open(path.join(folder, 'evidence.jsonl'), 'w');
  const waiting: StepEvidence[] = [];
  const flush = async (): Promise<void> => {
    const lines = await inParallel(waiting.splice(0), lineOf);
    await list.appendFile(lines.join(''));
    copied.steps += lines.length;
  };
  for await (const step of evidence.list()) if (waiting.push(step) === stepsAtOnce) await flush();
  await flush();
  return copied;
}

import { createHash } from 'node:crypto';
import type { Bundle } from './bundle.ts';
import type { BrowserNode } from './graph.ts';

/** Tells whether a past step had the instructions and the script that its node has now. */
export function editionOf(
  { files }: Bundle,
  { instructions, script }: BrowserNode,
): { instructionsHash: string; scriptHash: string } {
  const hash = (content: Buffer | string = ''): string =>
    createHash('sha256').update(content).digest('hex').slice(0, 16);
  return { instructionsHash: hash(instructions), scriptHash: hash(script && files.get(script)) };
}

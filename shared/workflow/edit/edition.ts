import { shortHash } from '../../core/hash.ts';
import type { Bundle } from '../bundle/bundle.ts';
import type { BrowserNode } from '../model/graph.ts';

/** Tells whether a past step had the instructions and the script that its node has now. */
export function editionOf(
  { files }: Bundle,
  { instructions, script }: BrowserNode,
): { instructionsHash: string; scriptHash: string } {
  const hash = (content: Buffer | string = ''): string => shortHash(content, 16);
  return { instructionsHash: hash(instructions), scriptHash: hash(script && files.get(script)) };
}

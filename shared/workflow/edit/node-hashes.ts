import { shortHash } from '../../core/hash.ts';
import type { Bundle } from '../bundle/bundle.ts';
import type { BrowserNode } from '../model/graph.ts';

/** Hashes a node's instructions and script. A step stores the hashes, to show later whether the node has changed. */
export function nodeHashes(
  { files }: Bundle,
  { instructions, script }: BrowserNode,
): { instructionsHash: string; scriptHash: string } {
  const hash = (content: Buffer | string = ''): string => shortHash(content, 16);
  return { instructionsHash: hash(instructions), scriptHash: hash(script && files.get(script)) };
}

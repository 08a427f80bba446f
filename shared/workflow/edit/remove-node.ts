import { own, type Json } from '../../core/json.ts';
import { lookUp } from '../expressions/data-paths.ts';
import type { Edit } from './edit.ts';
import { keysIn, referencesIn, textIn } from './references.ts';

/** Removes a node and whatever names it. The other nodes are not joined up, because that would be a guess. */
export function editsToRemove(workflow: Json, key: string): Edit[] {
  const isOutside = (path: string[]): boolean => path[0] !== 'nodes' || path[1] !== key;
  const edits = referencesIn(workflow)
    .filter((reference) => keysIn(reference).includes(key) && isOutside(reference.path))
    .map(({ path, value, edge }): Edit => {
      const listPath = edge === 'transition' ? path.slice(0, -2) : path;
      const list = edge === 'transition' ? lookUp(workflow, listPath) : value;
      const left = [list ?? []].flat().filter((item) => textIn(own(item, 'to') ?? item) !== key);
      return [listPath, left.length > 0 ? left : undefined];
    });
  return [...edits, [['nodes', key], undefined]];
}

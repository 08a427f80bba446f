// Bounds a parsed document in one pass. The library's own checks of keys and aliases take quadratic time, and count no bytes.
import { isAlias, isCollection, isNode, isPair, isScalar, type Alias, type Node } from 'yaml';
import { formatBytes, limits } from '../../core/limits.ts';

export const tooDeep = `The file is nested deeper than the limit of ${limits.valueDepth} levels. Flatten it.`;

/** With every alias written out. */
interface Extent {
  bytes: number;
  levels: number;
}

export class DocumentTree {
  readonly repeatedKeys: Node[] = [];
  /** The first reason why the tree must not be read. */
  fault: { node: Node; message: string } | undefined;
  readonly #anchors = new Map<string, Node>();
  readonly #extents = new Map<Node, Extent>();
  readonly #replacements: (() => void)[] = [];
  #aliasBytes = 0;

  constructor(root: unknown) {
    this.#measure(root, 0, () => undefined);
  }

  /** Puts in the place of each alias the node that it names. */
  resolveAliases(): void {
    for (const replace of this.#replacements) replace();
  }

  #measure(node: unknown, depth: number, replace: (target: Node) => void): Extent {
    const extent = { bytes: 2 + ((isScalar(node) && node.source?.length) || 0), levels: 0 };
    if (!isNode(node) || this.fault) return extent;
    if (isAlias(node)) return this.#follow(node, depth, replace) ?? extent;
    if (node.anchor) this.#anchors.set(node.anchor, node);
    if (isCollection(node)) {
      if (depth === limits.valueDepth) this.fault = { node, message: tooDeep };
      extent.levels = 1;
      for (const { bytes, levels } of this.#measureItems(node.items, depth + 1)) {
        extent.bytes += bytes;
        extent.levels = Math.max(extent.levels, levels + 1);
      }
    }
    if (node.anchor) this.#extents.set(node, extent);
    return extent;
  }

  #measureItems(items: unknown[], depth: number): Extent[] {
    const keys = new Set<unknown>();
    return items.flatMap((item, index) => {
      if (!isPair(item)) return [this.#measure(item, depth, (target) => (items[index] = target))];
      if (isScalar(item.key)) {
        if (keys.has(item.key.value)) this.repeatedKeys.push(item.key);
        keys.add(item.key.value);
      }
      return (['key', 'value'] as const).map((side) =>
        this.#measure(item[side], depth, (target) => (item[side] = target)),
      );
    });
  }

  #follow(node: Alias, depth: number, replace: (target: Node) => void): Extent | undefined {
    const refuse = (why: string): undefined => {
      this.fault = { node, message: `Its aliases cannot be expanded: ${why}` };
    };
    const target = this.#anchors.get(node.source);
    if (!target) return refuse(`*${node.source} has no anchor before it. Add one, or put the text in quotes.`);
    const extent = this.#extents.get(target);
    if (!extent) return refuse(`*${node.source} stands inside its own anchor. Move it out.`);
    this.#aliasBytes += extent.bytes;
    if (this.#aliasBytes > limits.documentBytes)
      return refuse(`they repeat more than ${formatBytes(limits.documentBytes)}. Use fewer.`);
    if (depth + extent.levels > limits.valueDepth) this.fault = { node, message: tooDeep };
    this.#replacements.push(() => replace(target));
    return extent;
  }
}

import { isAlias, isCollection, isNode, isPair, isScalar, parseDocument } from 'yaml';

/** The paths of the aliases outside `path` whose anchors are inside it. */
export function aliasesInto(text: string, path: string[]): string[][] {
  const [anchorsInside, found] = [new Set<string>(), [] as string[][]];
  const visit = (node: unknown, at: string[]): void => {
    const isInside = path.every((name, index) => at[index] === name);
    if (isAlias(node)) {
      if (!isInside && anchorsInside.has(node.source)) found.push(at);
      return;
    }
    // An alias means the nearest anchor of its name before it.
    if (isNode(node) && node.anchor) anchorsInside[isInside ? 'add' : 'delete'](node.anchor);
    for (const [index, item] of isCollection(node) ? node.items.entries() : []) {
      if (isPair(item)) visit(item.value, [...at, isScalar(item.key) ? String(item.key.value) : '']);
      else visit(item, [...at, String(index)]);
    }
  };
  visit(parseDocument(text, { stringKeys: true, uniqueKeys: false }).contents, []);
  return found;
}

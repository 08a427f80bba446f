// Parses YAML and JSON within limits on size and depth, so that a hostile file cannot exhaust memory or time.
import {
  Composer,
  CST,
  Document,
  Lexer,
  Parser,
  YAMLParseError,
  isAlias,
  isCollection,
  isNode,
  isPair,
  isScalar,
} from 'yaml';
import type { Alias, LineCounter, Node } from 'yaml';
import { formatBytes, formatCount, limits } from '../../core/limits.ts';

const tooDeep = `The file is nested deeper than the limit of ${limits.valueDepth} levels. Flatten it.`;

// The lexer emits these markers, although they are not in the text.
export const lexerMarkers = new Set<string>([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);

/**
 * Returns the first document. A limit that is exceeded becomes an error with the code RESOURCE_EXHAUSTION.
 * The parser uses about 500 bytes for each token, so tokens are counted as they are fed to it.
 */
export function parseBounded(text: string, isJson: boolean, lines: LineCounter): Document {
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  const stopped = (message: string): Document => {
    const errors = [new YAMLParseError([parser.offset, parser.offset], 'RESOURCE_EXHAUSTION', message)];
    return Object.assign(new Document(), { errors });
  };
  let pieces = 0;
  lines.addNewLine(0);
  for (const piece of new Lexer().lex(text)) {
    if (!lexerMarkers.has(piece) && !/^[ \t]/.test(piece) && ++pieces > limits.documentPieces) {
      const limit = `${formatCount(limits.documentPieces)} keys, values, signs and line breaks`;
      return stopped(`The file has more than the limit of ${limit}. Move large data to a file that a script reads.`);
    }
    // Besides the collections, the stack holds the document and one scalar.
    if (parser.stack.length > limits.valueDepth + 2) return stopped(tooDeep);
    tokens.push(...parser.next(piece));
    // Every later token would be an error too.
    if (tokens.at(-1)?.type === 'error') break;
  }
  const composer = new Composer({
    schema: isJson ? 'json' : 'core',
    merge: !isJson,
    stringKeys: !isJson,
    uniqueKeys: false,
    logLevel: 'error',
  });
  const [first = new Document(), second] = composer.compose([...tokens, ...parser.end()], true, text.length);
  if (second) first.errors.push(new YAMLParseError([second.range[0], second.range[1]], 'MULTIPLE_DOCS', ''));
  return first;
}

/** The size of a YAML node with every alias expanded. */
interface Size {
  bytes: number;
  levels: number;
}

/** Checks keys, aliases and depth in one pass. The library's own checks take quadratic time and do not count bytes. */
export class TreeInspection {
  readonly repeatedKeys: Node[] = [];
  /** The first problem that makes the tree unsafe to convert. */
  violation: { node: Node; message: string } | undefined;
  readonly #anchors = new Map<string, Node>();
  readonly #sizes = new Map<Node, Size>();
  readonly #replacements: (() => void)[] = [];
  #aliasBytes = 0;

  constructor(root: unknown) {
    this.#measure(root, 0, () => undefined);
  }

  /** Replaces each alias with the node that it refers to. */
  resolveAliases(): void {
    for (const replace of this.#replacements) replace();
  }

  #measure(node: unknown, depth: number, replace: (target: Node) => void): Size {
    const size = { bytes: 2 + ((isScalar(node) && node.source?.length) || 0), levels: 0 };
    if (!isNode(node) || this.violation) return size;
    if (isAlias(node)) return this.#measureAlias(node, depth, replace) ?? size;
    if (node.anchor) this.#anchors.set(node.anchor, node);
    if (isCollection(node)) {
      if (depth === limits.valueDepth) this.violation = { node, message: tooDeep };
      size.levels = 1;
      for (const { bytes, levels } of this.#measureItems(node.items, depth + 1)) {
        size.bytes += bytes;
        size.levels = Math.max(size.levels, levels + 1);
      }
    }
    if (node.anchor) this.#sizes.set(node, size);
    return size;
  }

  #measureItems(items: unknown[], depth: number): Size[] {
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

  #measureAlias(node: Alias, depth: number, replace: (target: Node) => void): Size | undefined {
    const fail = (why: string): undefined => {
      this.violation = { node, message: `The file's aliases cannot be expanded: ${why}` };
    };
    const target = this.#anchors.get(node.source);
    if (!target) return fail(`*${node.source} has no anchor before it. Add one, or put the text in quotes.`);
    const size = this.#sizes.get(target);
    if (!size) return fail(`*${node.source} is inside its own anchor. Move it out.`);
    this.#aliasBytes += size.bytes;
    if (this.#aliasBytes > limits.documentBytes)
      return fail(`they repeat more than ${formatBytes(limits.documentBytes)}. Use fewer aliases.`);
    if (depth + size.levels > limits.valueDepth) this.violation = { node, message: tooDeep };
    this.#replacements.push(() => replace(target));
    return size;
  }
}

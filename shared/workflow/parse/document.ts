import { isMap, isNode, isScalar, isSeq, Lexer, LineCounter, type Document, type Pair, type YAMLMap } from 'yaml';
import { asError } from '../../core/errors.ts';
import type { Json, JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { decodeText } from '../../core/text.ts';
import { DocumentTree } from './document-tree.ts';
import { lexerMarkers, parseBounded } from './parse-bounded.ts';
import type { Place, Problem } from './problems.ts';
import { keepWrittenScalars } from './written-scalars.ts';

const mostMistakesShown = 100;

export type Path = readonly (string | number)[];

/** Collects problems, given their paths in a workflow file. */
export type Reporter = Pick<SourceDocument, 'problems' | 'report' | 'inWrittenOrder'>;

/** A YAML or JSON file that knows where each of its values stands, and collects the problems found in it. */
export class SourceDocument {
  readonly file: string;
  readonly problems: Problem[] = [];
  /** Undefined if the file does not parse. */
  readonly value: Json | undefined;
  readonly #lines = new LineCounter();
  readonly #document: Document;
  readonly #pairs = new Map<YAMLMap, Map<unknown, Pair>>();

  /** `schema` says which values are text, however much they look like numbers. */
  constructor(file: string, bytes: Uint8Array, schema?: JsonObject) {
    this.file = file;
    const isJson = /\.(json|flow)$/i.test(file);
    const text = decodeText(bytes, file);
    this.#document = parseBounded(text, isJson, this.#lines);
    const tree = new DocumentTree(this.#document.contents);
    if (tree.fault) this.#add('error', tree.fault.node.range?.[0] ?? 0, tree.fault.message);
    for (const { range } of tree.repeatedKeys.slice(0, mostMistakesShown))
      this.#add('error', range?.[0] ?? 0, explain('Map keys must be unique', isJson));
    const mistakes = [...this.#document.errors, ...this.#document.warnings].slice(0, mostMistakesShown);
    for (const { code, message, pos } of mistakes) {
      if (code === 'MULTIPLE_DOCS') this.#add('error', pos[0], 'The file holds several documents. Keep one.');
      else this.#add('error', pos[0], code === 'RESOURCE_EXHAUSTION' ? message : explain(message, isJson));
    }
    if (this.problems.length > 0) return;
    if (!isJson) this.#warnOfCommentedTokens(text);
    keepWrittenScalars(this.#document.contents, schema);
    tree.resolveAliases();
    try {
      // The round trip leaves only JSON, whatever a tag such as !!set has made.
      this.value = JSON.parse(JSON.stringify(this.#document.toJS() ?? null)) as Json;
    } catch (error) {
      this.#add('error', 0, explain(asError(error).message, isJson));
    }
  }

  report(path: Path, message: string, severity: Problem['severity'] = 'error'): void {
    this.#add(severity, this.#offsetOf(path), message);
  }

  placeOf(path: Path): Place {
    return this.#placeAt(this.#offsetOf(path));
  }

  /** An object lists keys such as "2" first, whatever the order in the file. */
  inWrittenOrder(path: Path, keys: string[]): string[] {
    const offsets = new Map(keys.map((key) => [key, this.#offsetOf([...path, key])]));
    return keys.toSorted((a, b) => (offsets.get(a) ?? 0) - (offsets.get(b) ?? 0));
  }

  #pairIn(map: YAMLMap, name: string | number): Pair | undefined {
    const pairs =
      this.#pairs.get(map) ?? new Map(map.items.map((pair) => [isScalar(pair.key) && pair.key.value, pair]));
    this.#pairs.set(map, pairs);
    return pairs.get(name);
  }

  /** Where the path stands or, if it is missing, its nearest parent. */
  #offsetOf(path: Path): number {
    let node: unknown = this.#document.contents;
    let offset = this.#document.contents?.range?.[0] ?? 0;
    for (const step of path) {
      const pair = isMap(node) ? this.#pairIn(node, step) : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const marker = pair?.key ?? node;
      if (!isNode(marker)) break;
      offset = marker.range?.[0] ?? offset;
    }
    return offset;
  }

  #add(severity: Problem['severity'], offset: number, message: string): void {
    this.problems.push({ ...this.#placeAt(offset), severity, message });
  }

  #placeAt(offset: number): Place {
    const { line, col } = this.#lines.linePos(offset);
    return { file: this.file, line: Math.max(line, 1), column: Math.max(col, 1) };
  }

  #warnOfCommentedTokens(text: string): void {
    if (!text.includes('##')) return;
    let offset = 0;
    for (const token of new Lexer().lex(text)) {
      const [swallowed] = /^##[A-Z][A-Z0-9_]*##/.exec(token) ?? [];
      const inBlockText = token.endsWith('\n');
      if (swallowed && !inBlockText) {
        this.#add('warning', offset, `YAML reads an unquoted ${swallowed} as a comment. Put the text in quotes.`);
      }
      if (!lexerMarkers.has(token)) offset += token.length;
    }
  }
}

/** Why a script could not load a JSON file. A sound one may be far larger than a document. */
export function problemsInJson(file: string, bytes: Uint8Array): Problem[] {
  const text = decodeText(bytes, file);
  try {
    JSON.parse(text);
    return [];
  } catch (error) {
    const { problems } = bytes.length > limits.documentBytes ? { problems: [] } : new SourceDocument(file, bytes);
    const message = `${asError(error).message}. Correct the JSON.`;
    return problems.length > 0 ? problems : [{ file, line: 1, column: 1, severity: 'error', message }];
  }
}

function explain(message: string, isJson: boolean): string {
  if (isJson && message.startsWith('Unresolved plain scalar')) {
    return `${message.replace('Unresolved plain scalar ', '')} is not valid JSON. Put text in double quotes, and remove comments.`;
  }
  return `${message}. Correct the ${isJson ? 'JSON' : 'YAML'} here.`;
}

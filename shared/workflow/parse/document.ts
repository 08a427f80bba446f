import { isMap, isNode, isScalar, isSeq, LineCounter, type Document, type Pair, type YAMLMap } from 'yaml';
import { asError } from '../../core/errors.ts';
import type { Json, JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { decodeText, lineEnding } from '../../core/text.ts';
import { parseBounded, TreeInspection } from './bounded-yaml.ts';
import type { FilePosition, Problem } from './problems.ts';
import { keepScalarText } from './scalar-text.ts';
import { codeFences, commentedTokens, slipsInJson, slipsInYaml, tabsAt, type Slip } from './slips.ts';

const maxSyntaxErrors = 100;

export type Path = readonly (string | number)[];

/** Collects problems. Each is reported with the path of the value that caused it. */
export type Reporter = Pick<SourceDocument, 'problems' | 'report' | 'inWrittenOrder'>;

/** A parsed YAML or JSON file. It knows the position of each value, and collects the problems found in the file. */
export class SourceDocument {
  readonly file: string;
  readonly problems: Problem[] = [];
  /** This is undefined if the file does not parse. */
  readonly value: Json | undefined;
  readonly #lines = new LineCounter();
  readonly #document: Document;
  readonly #pairs = new Map<YAMLMap, Map<unknown, Pair>>();

  /** `schema` says which values must stay text even if they look like numbers. */
  constructor(file: string, bytes: Uint8Array, schema?: JsonObject) {
    this.file = file;
    const isJson = /\.(json|flow)$/i.test(file);
    // YAML counts a lone CR as a line ending, but the library does not.
    const text = decodeText(bytes, file).replace(lineEnding, '\n');
    this.#document = parseBounded(text, isJson, this.#lines);
    const tree = new TreeInspection(this.#document.contents);
    this.#reportSyntaxErrors(text, isJson, tree);
    if (this.problems.length > 0) return;
    if (!isJson) this.#addSlips('warning', [slipsInYaml(text), commentedTokens(text)]);
    keepScalarText(this.#document.contents, schema);
    tree.resolveAliases();
    try {
      // The round trip through JSON removes the non-JSON values that a tag such as !!set creates.
      this.value = JSON.parse(JSON.stringify(this.#document.toJS() ?? null)) as Json;
    } catch (error) {
      this.#add('error', 0, withRemedy(asError(error).message, isJson));
    }
  }

  report(path: Path, message: string, severity: Problem['severity'] = 'error'): void {
    this.#add(severity, this.#offsetOf(path), message);
  }

  positionOf(path: Path): FilePosition {
    return this.#placeAt(this.#offsetOf(path));
  }

  /** Sorts keys into the file's order, because a JavaScript object lists keys such as "2" first. */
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

  /** Returns the offset of the value at `path` or, if that is missing, of its nearest parent. */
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

  #placeAt(offset: number): FilePosition {
    const { line, col } = this.#lines.linePos(offset);
    return { file: this.file, line: Math.max(line, 1), column: Math.max(col, 1) };
  }

  #reportSyntaxErrors(text: string, isJson: boolean, { violation, repeatedKeys }: TreeInspection): void {
    if (violation) this.#add('error', violation.node.range?.[0] ?? 0, violation.message);
    const errors = [...this.#document.errors, ...this.#document.warnings].slice(0, maxSyntaxErrors);
    if (errors.length === 0 && repeatedKeys.length === 0) return;
    const exceeded = errors.find(({ code }) => code === 'RESOURCE_EXHAUSTION');
    if (exceeded) return this.#add('error', exceeded.pos[0], exceeded.message);
    // One slip causes several of the parser's errors, so it is reported in their place.
    const slips = isJson ? [slipsInJson(text)] : [slipsInYaml(text), tabsAt(text, errors)];
    if (this.#addSlips('error', [...slips, codeFences(text)]) > 0) return;
    for (const { range } of repeatedKeys.slice(0, maxSyntaxErrors))
      this.#add('error', range?.[0] ?? 0, withRemedy('Map keys must be unique', isJson));
    for (const { code, message, pos } of errors) {
      if (code === 'MULTIPLE_DOCS') this.#add('error', pos[0], 'The file holds several documents. Keep one.');
      else this.#add('error', pos[0], withRemedy(message, isJson));
    }
  }

  /** Returns how many there were. */
  #addSlips(severity: Problem['severity'], searches: Generator<Slip>[]): number {
    const slips = searches.flatMap((search) => search.take(maxSyntaxErrors).toArray());
    for (const { offset, message } of slips) this.#add(severity, offset, message);
    return slips.length;
  }
}

/** Returns a JSON file's syntax errors. JSON.parse goes first, as a valid file may be too big for SourceDocument. */
export function problemsInJson(file: string, bytes: Uint8Array): Problem[] {
  const text = decodeText(bytes, file);
  try {
    JSON.parse(text);
    return [];
  } catch (error) {
    const { problems } = bytes.length > limits.documentBytes ? { problems: [] } : new SourceDocument(file, bytes);
    // SourceDocument accepts a # comment, which JSON.parse does not.
    const message = slipsInJson(text).next().value?.message ?? `${asError(error).message}. Correct the JSON.`;
    return problems.length > 0 ? problems : [{ file, line: 1, column: 1, severity: 'error', message }];
  }
}

function withRemedy(message: string, isJson: boolean): string {
  if (isJson && message.startsWith('Unresolved plain scalar')) {
    return `${message.replace('Unresolved plain scalar ', '')} is not valid JSON. Put text in double quotes.`;
  }
  return `${message}. Correct the ${isJson ? 'JSON' : 'YAML'} here.`;
}

// Where things are in the text of a workflow file.
import { CST, isCollection, isMap, isNode, isPair, isScalar, Lexer, type Node, type YAMLMap, type YAMLSeq } from 'yaml';
import { lexerMarkers } from '../parse/bounded-yaml.ts';

export type Collection = YAMLMap | YAMLSeq;

/** A key with its value, or an item of a list. */
export interface Entry {
  /** At the key, or at the dash. */
  start: number;
  /** After the colon, or after the dash. */
  afterMark: number;
  end: number;
  key: Node | undefined;
  value: Node | undefined;
}

export interface Comment {
  start: number;
  text: string;
}

/** The document must have been parsed with `keepSourceTokens`. */
export function entriesOf(text: string, collection: Collection): Entry[] {
  const tokens = (collection.srcToken as CST.BlockSequence | undefined)?.items ?? [];
  const dashes = tokens.flatMap(({ start }) => start.filter(({ type }) => type === 'seq-item-ind'));
  return collection.items.map((item, index) => {
    const [key, value] = (isPair(item) ? [item.key, item.value] : [undefined, item]).map((part) =>
      isNode(part) ? part : undefined,
    );
    const token: CST.CollectionItem | undefined = isPair(item) ? item.srcToken : tokens[index];
    const mark = key ? token?.sep?.find(({ type }) => type === 'map-value-ind') : dashes[index];
    const property = token?.start.find(({ type }) => type === 'anchor' || type === 'tag');
    const start = (key ? undefined : mark?.offset) ?? property?.offset ?? (key ?? value)?.range?.[0] ?? 0;
    const afterMark = mark ? mark.offset + 1 : (key?.range?.[1] ?? start);
    return { start, afterMark, end: Math.max(afterMark, endOf(text, value)), key, value };
  });
}

export function indexIn(collection: Collection, name: string): number {
  if (isMap(collection)) return collection.items.findIndex(({ key }) => isScalar(key) && key.value === name);
  return /^\d+$/.test(name) && Number(name) < collection.items.length ? Number(name) : -1;
}

/** The parser's own range of a block includes the comments and blank lines that follow it. */
function endOf(text: string, node: Node | undefined): number {
  const [start = 0, end = 0] = node?.range ?? [];
  if (isCollection(node) && !node.flow) return entriesOf(text, node).at(-1)?.end ?? end;
  if (start === end) return 0;
  const source = text.slice(start, end);
  return start + (/^[|>]\d?\+/.test(source) ? source.replace(/\n$/, '') : source.trimEnd()).length;
}

export function commentsBetween(text: string, from: number, to: number): Comment[] {
  const comments: Comment[] = [];
  let [start, isScalarText] = [0, false];
  for (const piece of new Lexer().lex(text)) {
    if (start >= to) break;
    if (!isScalarText && piece.startsWith('#') && start >= from) comments.push({ start, text: piece });
    if (isScalarText || !lexerMarkers.has(piece)) start += piece.length;
    isScalarText = !isScalarText && piece === CST.SCALAR;
  }
  return comments;
}

export function lineStartAt(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

export function lineEndAt(text: string, offset: number): number {
  return text.includes('\n', offset) ? text.indexOf('\n', offset) : text.length;
}

export function columnAt(text: string, offset: number): number {
  return offset - lineStartAt(text, offset);
}

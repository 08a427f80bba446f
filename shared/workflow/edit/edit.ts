// Changes fields of a workflow file in place, so that its comments and its layout stay as they are.
import { isDeepStrictEqual } from 'node:util';
import { diffLines } from 'diff';
import { Document, isCollection, isMap, isNode, isScalar, parseDocument, visit, type Pair, type YAMLMap } from 'yaml';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { decodeText, lineEnding } from '../../core/text.ts';
import { isKeenProject, workflowFileOf, type Bundle } from '../bundle/bundle.ts';
import { lookUp, withValueAt } from '../expressions/data-paths.ts';
import { SourceDocument } from '../parse/document.ts';
import { keenIsReadOnly } from './node-settings.ts';

/** A path inside a node, and its new value. The value undefined removes the field. */
export type Edit = [path: string[], value: Json | undefined];

/** Applies the edits to one node, and returns `{ [name of the workflow file]: its new text }`. */
export function editNode(bundle: Bundle, key: string, edits: Edit[]): Record<string, string> {
  return editWorkflow(
    bundle,
    edits.map(([path, value]) => [['nodes', key, ...path], value]),
  );
}

/** Like `editNode`, with paths from the top of the file. */
export function editWorkflow(bundle: Bundle, edits: Edit[]): Record<string, string> {
  if (isKeenProject(bundle)) throw new InputError(keenIsReadOnly);
  const [file, bytes] = workflowFileOf(bundle);
  const original = decodeText(bytes, file);
  let text = original.replace(lineEnding, '\n');
  for (const [path, value] of edits) text = applyEdit(file, text, path, value);
  return { [file]: (bytes.toString().startsWith('\uFEFF') ? '\uFEFF' : '') + withEndingsOf(original, text) };
}

/** A file can mix line endings. Each line that stays keeps its own, and a new line takes that of the line before. */
function withEndingsOf(original: string, edited: string): string {
  const endings = original.match(lineEnding) ?? [];
  let [text, line] = ['', 0];
  for (const { value, added, removed, count } of diffLines(original.replace(lineEnding, '\n'), edited)) {
    if (removed) line += count;
    else if (added) text += value.replaceAll('\n', endings[line - 1] ?? endings.at(-1) ?? '\n');
    else text += value.replaceAll('\n', () => endings[line++] ?? '\n');
  }
  return text;
}

function applyEdit(file: string, text: string, path: string[], value: Json | undefined): string {
  const valueIn = (source: string): Json => new SourceDocument(file, Buffer.from(source)).value ?? null;
  const before = valueIn(text);
  if (isDeepStrictEqual(lookUp(before, path), value)) return text;
  const wanted = JSON.parse(JSON.stringify(withValueAt(before, path, value as Json))) as Json;

  // The edit is made in the deepest map on the path that is not an alias. An alias below it is replaced by a copy.
  let map = parseDocument(text, { stringKeys: !file.endsWith('.json'), uniqueKeys: false }).contents as YAMLMap;
  let depth = 0;
  const pairAt = (): Pair | undefined => map.items.find(({ key }) => isScalar(key) && key.value === path[depth]);
  for (let inner = pairAt()?.value; depth < path.length - 1 && isMap(inner); inner = pairAt()?.value)
    [map, depth] = [inner, depth + 1];

  const entry: Entry = [path[depth] ?? '', lookUp(wanted, path.slice(0, depth + 1))];
  const after = (map.flow ? editFlowMap : editBlockMap)(text, map, pairAt(), entry, file.endsWith('.json'));
  if (isDeepStrictEqual(valueIn(after), wanted)) return after;
  const why = /\|\d?\+/.test(text.slice(map.range?.[0], map.range?.[1]))
    ? 'a block of text beside it ends in blank lines. Remove the + after its |'
    : 'a YAML anchor shares it with another place. Give this node its own copy';
  throw new InputError(`${path.join('.')} cannot be changed alone in ${file}, because ${why}, and try again.`);
}

type Entry = [key: string, value: Json | undefined];

function rangeOf({ key, value }: Pair, text: string): [number, number] {
  const [start = 0, keyEnd = 0] = (isNode(key) && key.range) || [];
  const end = (isNode(value) && value.range?.[1]) || keyEnd;
  return [start, text.slice(0, end).trimEnd().length];
}

function editBlockMap(text: string, map: YAMLMap, pair: Pair | undefined, [key, value]: Entry): string {
  // A new script field goes first in its node, where it is easiest to read. Other new fields go last.
  const neighbour = pair ?? (key === 'script' ? map.items[0] : map.items.at(-1));
  const [start, end] = neighbour ? rangeOf(neighbour, text) : [0, 0];
  const lineStart = text.lastIndexOf('\n', start) + 1;
  const lineEnd = text.includes('\n', end) ? text.indexOf('\n', end) : text.length;
  if (value === undefined && pair && map.items.length === 1) return `${text.slice(0, start)}{}${text.slice(end)}`;
  if (value === undefined) return text.slice(0, lineStart) + text.slice(lineEnd + 1);

  const document = new Document({ [key]: value });
  visit(document, {
    Collection(_key, node, parents) {
      node.flow = parents.length > 5 || (!isMap(node) && node.items.every(isScalar));
    },
    Scalar(_key, node, parents) {
      const isInBrackets = parents.some((parent) => isCollection(parent) && parent.flow);
      // Unquoted, multi-line text in brackets can parse back differently, and a block loses trailing white space.
      const needsQuotes = isInBrackets ? /\n/ : /(^\s|\s\n|[^\S\n])$/;
      if (typeof node.value === 'string' && needsQuotes.test(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  const indent = ' '.repeat(start - lineStart);
  const lines = document
    .toString({ lineWidth: 0, singleQuote: true, doubleQuotedMinMultiLineLength: Infinity })
    .trimEnd()
    .replace(/^( *required): \[ (.*) \]$/m, '$1: [$2]')
    .replace(/\n(?!\n)/g, `\n${indent}`);
  if (!pair)
    return key === 'script'
      ? `${text.slice(0, start)}${lines}\n${indent}${text.slice(start)}`
      : `${text.slice(0, lineEnd)}\n${indent}${lines}${text.slice(lineEnd)}`;
  // A comment after the old value stays on the key's line.
  const [first, ...rest] = lines.split('\n');
  return text.slice(0, start) + [`${first}${text.slice(end, lineEnd)}`, ...rest].join('\n') + text.slice(lineEnd);
}

function editFlowMap(text: string, map: YAMLMap, pair: Pair | undefined, [key, value]: Entry, isJson: boolean): string {
  const ranges = map.items.map((item) => rangeOf(item, text));
  const at = pair ? map.items.indexOf(pair) : -1;
  const [start, end] = ranges[at] ?? [0, 0];
  if (value === undefined) {
    const next = ranges[at + 1];
    return next
      ? text.slice(0, start) + text.slice(next[0])
      : text.slice(0, ranges[at - 1]?.[1] ?? start) + text.slice(end).replace(/^\s*,/, '');
  }

  const asYaml = (): string =>
    new Document({ [key]: value }, { flow: true })
      .toString({ lineWidth: 0, singleQuote: true })
      .trim()
      .slice(1, -1)
      .trim();
  const written =
    isJson || JSON.stringify(value).includes('\\n') ? `${JSON.stringify(key)}: ${JSON.stringify(value)}` : asYaml();
  if (pair) return text.slice(0, start) + written + text.slice(end);
  const [lastStart = 0, lastEnd = (map.range?.[0] ?? 0) + 1] = ranges.at(-1) ?? [];
  const gap = /\n *$/.exec(text.slice(0, lastStart))?.[0] ?? ' ';
  return `${text.slice(0, lastEnd)}${ranges.length > 0 ? ',' : ''}${gap}${written}${text.slice(lastEnd)}`;
}

// Writes values as the text of a workflow file.
import { Document, isCollection, isMap, isScalar, parseDocument, visit, type Scalar } from 'yaml';
import type { Json } from '../../core/json.ts';

const options = { lineWidth: 0, singleQuote: true, doubleQuotedMinMultiLineLength: Infinity };

/** On one line, for use between brackets. */
export function inBrackets(value: Json): string {
  if (JSON.stringify(value).includes('\\')) return JSON.stringify(value);
  return new Document([value], { flow: true, aliasDuplicateObjects: false })
    .toString(options)
    .trim()
    .slice(1, -1)
    .trim()
    .replace(/\n\s*/g, ' ');
}

/** What follows `key:` or `-`, for a key or a dash in the first column. */
export function inBlock(value: Json, after: 'key' | 'dash'): string {
  const document = new Document(after === 'key' ? { k: value } : [value], { aliasDuplicateObjects: false });
  visit(document, {
    Collection(_key, node, parents) {
      node.flow = parents.length > 5 || (parents.length > 1 && !isMap(node) && node.items.every(isScalar));
    },
    Scalar(_key, node, parents) {
      const isInBrackets = parents.some((parent) => isCollection(parent) && parent.flow);
      // Unquoted, multi-line text in brackets can parse back differently, and a block loses trailing white space.
      const needsQuotes = isInBrackets ? /\n/ : /(^\s|\s\n|[^\S\n])$/;
      if (typeof node.value === 'string' && needsQuotes.test(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document
    .toString(options)
    .trimEnd()
    .replace(/^( *required): \[ (.*) \]$/m, '$1: [$2]')
    .slice(after === 'key' ? 2 : 1);
}

export function indented(lines: string, column: number): string {
  return lines.replace(/\n(?!\n)/g, `\n${' '.repeat(column)}`);
}

/** We read an unquoted 007 as text, but to an editor or a formatter it is the number 7. */
function looksLikeAnotherType(text: string): boolean {
  const { contents } = parseDocument(text);
  return isScalar(contents) && typeof contents.value !== 'string';
}

/** Changes only the characters that differ, so that the text keeps its quotes, its indent and its line breaks. */
export function withTextChanged(text: string, scalar: Scalar, value: string): string | undefined {
  const { value: old, range: [from, to] = [0, 0], type = '' } = scalar as Scalar & { range?: number[] };
  if (typeof old !== 'string' || /[^\P{C}\n]/u.test(value)) return undefined;
  if (type === 'PLAIN' && looksLikeAnotherType(value)) return undefined;
  let [start, kept] = [0, 0];
  while (start < old.length && old[start] === value[start]) start++;
  while (kept < Math.min(old.length, value.length) - start && old.at(-1 - kept) === value.at(-1 - kept)) kept++;

  const isBlock = type.startsWith('BLOCK');
  const body = isBlock ? text.indexOf('\n', from) + 1 : from + Number(type.startsWith('QUOTE'));
  const indent = isBlock ? (/^ *(?=\S)/m.exec(text.slice(body, to))?.[0].length ?? 0) : 0;
  let at = body + indent;
  const offsets = old.split('').map((character) => {
    const matches = (other = ''): boolean => other === character || (character === ' ' && other === '\n');
    while (at < to && !matches(text[at])) at++;
    return at++;
  });
  const first = offsets[start] ?? at;
  const last = old.length - kept > start ? (offsets[old.length - kept - 1] ?? 0) + 1 : first;
  const added = value.slice(start, value.length - kept);
  if (last > to || (!isBlock && added.includes('\n'))) return undefined;
  // A line break at the end of what is added is followed by the old text, whose own indent comes before `first`.
  const lines = indented(added, indent).replace(/\n +$/, (end) => (text[last] === '\n' ? '\n' : end));
  return text.slice(0, first) + lines + text.slice(last);
}

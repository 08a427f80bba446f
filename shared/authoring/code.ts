// Helpers that write JavaScript source. They escape all text, so that it can never become code.
import type { AnyNode } from 'acorn';
import { full } from 'acorn-walk';
import { StepwrightError } from '../core/errors.ts';
import { parseScript } from '../workflow/bundle/script-analysis.ts';

/** A script cannot be written, for a reason that the user can act on. */
export class NotScriptable extends StepwrightError {
  constructor(message: string) {
    super('NotScriptable', message);
  }
}

/** A part of a string: literal text, a credential token, or an expression. */
export type Piece = { text: string } | { token: string } | { code: string; isText: boolean };

const identifier = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;

function escaped(text: string, quote: string): string {
  const special = new RegExp(
    String.raw`[\\${quote}\p{Cc}\p{Cf}\p{Cs}\u2028\u2029]|#(?=#[A-Z])${quote === '`' ? String.raw`|\$(?=\{)` : ''}`,
    'gu',
  );
  return text.replace(special, (character) => {
    if (character === '\n') return '\\n';
    // The loader would take ##KEY## for a credential.
    return ['\\', quote, '$'].includes(character) ? `\\${character}` : `\\u{${character.codePointAt(0)?.toString(16)}}`;
  });
}

export function quoted(text: string): string {
  return stringOf([{ text }]);
}

export function stringOf(pieces: Piece[]): string {
  const [first, second] = pieces;
  if (first && !second && 'code' in first) return first.isText ? first.code : `String(${first.code})`;
  const holds = (character: string): boolean =>
    pieces.some((piece) => 'text' in piece && piece.text.includes(character));
  const quote = pieces.some((piece) => 'code' in piece) ? '`' : holds("'") && !holds('"') ? '"' : "'";
  const parts = pieces.map((piece) =>
    'text' in piece ? escaped(piece.text, quote) : 'token' in piece ? `##${piece.token}##` : `\${${piece.code}}`,
  );
  return quote + parts.join('') + quote;
}

export function accessOf(root: string, path: string[]): string {
  const access = (key: string): string =>
    isIdentifier(key) ? `.${key}` : /^(0|[1-9]\d*)$/.test(key) ? `[${key}]` : `[${quoted(key)}]`;
  return root + path.map(access).join('');
}

export function isIdentifier(name: string): boolean {
  return identifier.test(name);
}

export function objectOf(entries: [key: string, code: string][]): string {
  const property = ([key, code]: [string, string]): string =>
    key === '__proto__'
      ? `[${quoted(key)}]: ${code}`
      : key === code && isIdentifier(key)
        ? key
        : `${isIdentifier(key) ? key : quoted(key)}: ${code}`;
  return entries.length > 0 ? `{ ${entries.map(property).join(', ')} }` : '{}';
}

export function commentText(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replaceAll('*/', '* /')
    .replaceAll('@', '＠')
    .trim();
}

export function indented(lines: string[]): string[] {
  return lines.map((line) => line && `  ${line}`);
}

const reservedNames = [
  'page',
  'args',
  'handoff',
  'module',
  'require',
  'dictionary',
  'dialog',
  'response',
  'reformatDate',
  'reformatNumber',
];

/** Allocates unique names for a script's constants. */
export class Names {
  readonly #taken: Set<string>;

  constructor(taken: Iterable<string> = []) {
    this.#taken = new Set([...reservedNames, ...taken]);
  }

  take(words: string, otherwise: string): string {
    const [first = '', ...rest] = words.match(/[\p{L}\p{N}]+/gu)?.slice(0, 4) ?? [];
    const joined =
      first.charAt(0).toLowerCase() +
      first.slice(1) +
      rest.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
    const wanted =
      isIdentifier(joined) && 'program' in parseScript(`const ${joined} = 0;`, 'module') ? joined : otherwise;
    let name = wanted;
    for (let copy = 2; this.#taken.has(name); copy++) name = `${wanted}${copy}`;
    this.#taken.add(name);
    return name;
  }
}

/** Returns every syntax node under `root`, children before their parents. */
export function nodesIn(root: AnyNode): AnyNode[] {
  const nodes: AnyNode[] = [];
  full(root, (node) => nodes.push(node));
  return nodes;
}

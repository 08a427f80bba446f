// Finds slips of typing and pasting, which the parser reports only by their effects, or not at all.
import { CST, Lexer } from 'yaml';
import { lexerMarkers } from './bounded-yaml.ts';

export interface Slip {
  offset: number;
  message: string;
}

interface Token {
  source: string;
  offset: number;
  /** `plain` is text that is neither in quotes nor in a block. */
  type: CST.TokenType | 'plain' | 'block' | null;
  /** Whether a key and its colon come just before the token, on its line. */
  followsKey: boolean;
}

const oddSpace = String.raw`[\u00a0\u2000-\u200b\u202f\u205f\u3000\ufeff]`;
const anyOddSpace = new RegExp(oddSpace);
const oddSpaceAtEdge = new RegExp(`^ *${oddSpace}|${oddSpace}$`, 'm');
const oddSpaceAtEdgeOrSign = new RegExp(`(^ *-?|:)${oddSpace}|${oddSpace}$`, 'm');

/** Yields the slips that change what a YAML file means, whether or not it parses. */
export function* slipsInYaml(text: string): Generator<Slip> {
  if (!anyOddSpace.test(text)) return;
  for (const token of tokensIn(text)) {
    // Inside a value, such a space is ordinary typography.
    const found =
      token.type === 'plain' && (token.followsKey ? oddSpaceAtEdge : oddSpaceAtEdgeOrSign).exec(token.source);
    if (found) yield oddSpaceAt(text, token.offset + found.index + found[0].length - 1);
  }
}

/** Yields the likely causes of a JSON file's syntax errors. */
export function* slipsInJson(text: string): Generator<Slip, undefined> {
  const comment = 'JSON has no comments. Remove this one.';
  for (const { source, offset, type } of tokensIn(text)) {
    if (type === 'comment') yield { offset, message: comment };
    if (type !== 'plain') continue;
    const [commentAt, spaceAt] = [source.search(/(?<![:/])\/[/*]/), source.search(anyOddSpace)];
    if (commentAt >= 0) yield { offset: offset + commentAt, message: comment };
    else if (spaceAt >= 0) yield oddSpaceAt(text, offset + spaceAt);
    else if (/^[“”„]/.test(source))
      yield { offset, message: 'This is a curly quote. Replace it with a straight one (").' };
  }
}

/** Yields the lines that are indented with a tab and that an error touches. Elsewhere, a tab may be allowed. */
export function* tabsAt(text: string, errors: { pos: [number, number] }[]): Generator<Slip> {
  const message = 'Tabs are not allowed as indentation in YAML. Indent this line with spaces.';
  for (const { index, 0: line } of text.matchAll(/^ *\t[ \t]*[^\s#].*/gm)) {
    if (errors.some(({ pos: [start, end] }) => start <= index + line.length && end >= index))
      yield { offset: index + line.indexOf('\t'), message };
  }
}

/** Yields the lines that mark a block of code in Markdown, which are often copied along with it. */
export function* codeFences(text: string): Generator<Slip> {
  for (const { index } of text.matchAll(/^```/gm))
    yield { offset: index, message: 'This line of backticks is Markdown, and not part of the data. Remove it.' };
}

/** Yields each credential's token that YAML drops as a comment. */
export function* commentedTokens(text: string): Generator<Slip> {
  if (!text.includes('##')) return;
  for (const { source, offset, type } of tokensIn(text)) {
    const [token] = (type === 'comment' && /^##[A-Z][A-Z0-9_]*##/.exec(source)) || [];
    if (token) yield { offset, message: `YAML reads an unquoted ${token} as a comment. Put the text in quotes.` };
  }
}

function oddSpaceAt(text: string, offset: number): Slip {
  const code = text.charCodeAt(offset).toString(16).toUpperCase().padStart(4, '0');
  const name = code === '00A0' ? 'a no-break space' : 'an unusual or invisible space';
  const remedy = 'Delete it, or type an ordinary space. If it belongs to the text, put the text in quotes.';
  return { offset, message: `There is ${name} (U+${code}) here, which does not count as a space. ${remedy}` };
}

function* tokensIn(text: string): Generator<Token> {
  let [offset, followsKey, isScalar, isBlock] = [0, false, false, false];
  for (const source of new Lexer().lex(text)) {
    if (lexerMarkers.has(source)) {
      isScalar = source === CST.SCALAR;
      continue;
    }
    const type: Token['type'] = isScalar ? (isBlock ? 'block' : 'plain') : CST.tokenType(source);
    yield { source, offset, type, followsKey };
    offset += source.length;
    if (type !== 'space') followsKey = type === 'map-value-ind';
    isBlock = type === 'block-scalar-header' || (isBlock && !isScalar);
    isScalar = false;
  }
}

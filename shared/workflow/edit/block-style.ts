// Changes one entry of a map or a list that is written with indents. No comment is lost.
import { columnAt, commentsBetween, lineEndAt, lineStartAt, type Comment, type Entry } from './layout.ts';
import { indented } from './render.ts';

/** `written` is what follows the colon or the dash. A comment on the entry's first line stays there. */
export function replaceInBlock(text: string, { start, afterMark, end, value }: Entry, written: string): string {
  const lineEnd = lineEndAt(text, end);
  const comments = commentsBetween(text, afterMark, lineEnd);
  const beside = comments.find((comment) => comment.start < lineEndAt(text, afterMark));
  const remark = beside ? `${/[ \t]*$/.exec(text.slice(afterMark, beside.start))?.[0]}${beside.text}` : '';
  const [first = '', ...rest] = indented(written, columnAt(text, start)).split('\n');
  const anchor = value?.anchor ? ` &${value.anchor}` : '';
  const replaced = text.slice(0, afterMark) + [anchor + first + remark, ...rest].join('\n') + text.slice(lineEnd);
  return withCommentsAbove(replaced, start, comments.slice(beside ? 1 : 0));
}

/** `written` is the whole entry. */
export function insertInBlock(text: string, entries: Entry[], index: number, written: string): string {
  const { start = 0, end = 0 } = entries[Math.max(index - 1, 0)] ?? {};
  const column = columnAt(text, start);
  if (index === 0) return text.slice(0, start) + indented(`${written}\n`, column) + text.slice(start);
  // Entries that are set apart by blank lines, as nodes often are, get one more.
  const isSpaced = index > 1 && /\n\s*\n/.test(text.slice(entries[index - 2]?.end, start));
  const at = afterOwnComments(text, end, column);
  return text.slice(0, at) + (isSpaced ? '\n' : '') + indented(`\n${written}`, column) + text.slice(at);
}

/** The entry must not be the only one. */
export function removeFromBlock(text: string, entries: Entry[], index: number, keepsComments: boolean): string {
  const { start = 0, end = 0 } = entries[index] ?? {};
  const lineStart = lineStartAt(text, start);
  if (text.slice(lineStart, start).trim() !== '') {
    // The entry shares its line with the dash of a list, so the next one takes its place.
    const next = entries[index + 1]?.start ?? end;
    return withCommentsAbove(text.slice(0, start) + text.slice(next), start, commentsBetween(text, start, next));
  }
  const last = afterOwnComments(text, end, start - lineStart);
  const comments = keepsComments ? commentsBetween(text, start, last) : [];
  const [before, after] = [text.slice(0, lineStart), text.slice(last + 1)];
  const hasTwoGaps = comments.length === 0 && before.endsWith('\n\n') && /^(\n|$)/.test(after);
  return (hasTwoGaps ? before.slice(0, -1) : before) + linesOf(comments, start - lineStart) + after;
}

/** Comments that are indented under an entry belong to it. */
function afterOwnComments(text: string, end: number, column: number): number {
  const lineEnd = lineEndAt(text, end);
  const own = new RegExp(String.raw`^(?:(?:\n *(?=\n))*\n {${column + 1},}#[^\n]*)*`).exec(text.slice(lineEnd));
  return lineEnd + (own?.[0].length ?? 0);
}

function withCommentsAbove(text: string, offset: number, comments: Comment[]): string {
  const at = lineStartAt(text, offset);
  return text.slice(0, at) + linesOf(comments, text.slice(at).search(/[^ ]/)) + text.slice(at);
}

function linesOf(comments: Comment[], column: number): string {
  return comments.map(({ text }) => `${' '.repeat(column)}${text}\n`).join('');
}

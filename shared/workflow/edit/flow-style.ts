// Changes one entry of a map or a list that is written in brackets, as all of JSON is. No comment is lost.
import { columnAt, commentsBetween, lineEndAt, lineStartAt, type Collection, type Entry } from './layout.ts';

export function replaceInFlow(text: string, { start, afterMark, end, key, value }: Entry, written: string): string {
  const [from = 0, to = 0] = value?.range ?? [];
  if (from === to) return `${text.slice(0, key?.range?.[1] ?? afterMark)}: ${written}${text.slice(end)}`;
  const replaced = text.slice(0, from) + written + text.slice(end);
  return replaced.slice(0, start) + commentsFor(text, from, end, start) + replaced.slice(start);
}

/** `written` is the whole entry. */
export function insertInFlow(text: string, list: Collection, entries: Entry[], index: number, written: string): string {
  const [previous, next] = [entries[index - 1], entries[index]];
  const neighbour = next ?? previous;
  if (!neighbour) {
    const at = (list.range?.[0] ?? 0) + 1;
    return text.slice(0, at) + written + text.slice(at);
  }
  const before = text.slice(lineStartAt(text, neighbour.start), neighbour.start);
  const gap = before.trim() === '' ? `\n${before}` : ' ';
  if (next) return `${text.slice(0, next.start)}${written},${gap}${text.slice(next.start)}`;
  const { end } = neighbour;
  // A comment after the last entry stays on that entry's line.
  const [remark, comma] = (gap !== ' ' && /^ *(,?) +#.*/.exec(text.slice(end, lineEndAt(text, end)))) || ['', ''];
  return `${text.slice(0, end)}${comma ? '' : ','}${remark}${gap}${written}${comma}${text.slice(end + remark.length)}`;
}

export function removeFromFlow(text: string, entries: Entry[], index: number, keepsComments: boolean): string {
  const { start = 0, end = 0 } = entries[index] ?? {};
  const [previous, next] = [entries[index - 1], entries[index + 1]];
  const from = keepsComments ? start : end;
  if (next) return text.slice(0, start) + commentsFor(text, from, next.start, start) + text.slice(next.start);
  const rest = text.slice(end);
  if (previous && commentsBetween(text, previous.end, end).length === 0) return text.slice(0, previous.end) + rest;
  return text.slice(0, start) + commentsFor(text, from, end, start) + rest.replace(/^((?:\s|#.*\n)*),/, '$1');
}

/** The comments between two offsets, written so that they can go before the entry at `start`. */
function commentsFor(text: string, from: number, to: number, start: number): string {
  const lines = commentsBetween(text, from, to).map((each) => `${each.text}\n${' '.repeat(columnAt(text, start))}`);
  return (lines.length > 0 && /\S/.test(text[start - 1] ?? '') ? ' ' : '') + lines.join('');
}

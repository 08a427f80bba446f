// Shows the model a long snapshot one part at a time, and searches all of it.
import { limits } from '../core/limits.ts';
import { cutText } from '../core/text.ts';
import { fenced } from './prompts.ts';
import type { SecretFilter } from './secret-filter.ts';
import { messageRoles, Snapshot, type SnapshotLine } from './snapshot.ts';

type Line = SnapshotLine & { part: number };

const [longestLine, longestRow, mostMessages] = [500, 40, 5];
const rowRoles = ['row', 'listitem', 'article', 'treeitem'];

/**
 * Text is masked before it is split or searched, so that no credential is cut in two or found by guessing. Whatever goes
 * to the model is masked once more on its way, so the results have placeholders again.
 */
export class PageView {
  readonly #filter: SecretFilter;
  #address = '';
  #part = 1;
  #parts = 1;
  #partBytes: number = limits.pagePartBytes;
  #shownBefore = new Set<string>();

  constructor(filter: SecretFilter) {
    this.#filter = filter;
  }

  get isLong(): boolean {
    return this.#parts > 1;
  }

  /** The chosen part stays in view until the address changes. The addresses of other tabs take some of its room. */
  show(whole: string, address: string, otherTabs: string[]): string {
    const taken = Buffer.byteLength(otherTabs.map((other) => cutText(other, 2000)).join('\n'));
    this.#partBytes = Math.max(limits.pagePartBytes - taken, limits.pageSearchBytes);
    const lines = this.#split(whole);
    const before = address === this.#address ? this.#shownBefore : undefined;
    [this.#address, this.#shownBefore] = [address, new Set(lines.map(withoutFocus))];
    this.#parts = lines.at(-1)?.part ?? 1;
    this.#part = before ? Math.min(this.#part, this.#parts) : 1;
    // The fence around the page is as long as its longest run of backticks.
    if (this.#parts === 1 && !whole.includes('`'.repeat(longestLine))) return whole;

    // What an action brings up, such as a dialog, is often at the far end of the page.
    const others = lines.filter(({ part }) => part !== this.#part);
    const changed = before ? others.filter((line) => !before.has(withoutFocus(line))) : [];
    const messages = others.filter(({ role, text }) => messageRoles.includes(role) && text.includes(':'));
    const text = [
      `[This is part ${this.#part} of ${this.#parts}. Use search_page or show_part for the rest.]`,
      ...(changed.length > 0 ? [`[Changed since the last turn: part ${partsOf(changed)}.]`] : []),
      ...messages.slice(-mostMessages).map(({ part, text }) => `[In part ${part}: ${cutText(text.trim(), 300)}]`),
      ...lines.filter(({ part }) => part === this.#part).map(({ text }) => text),
    ];
    return this.#filter.toPage(text.join('\n'));
  }

  turnTo(part: number): void {
    if (part < 1 || part > this.#parts) throw new Error(`There is no part ${part}. The last is part ${this.#parts}.`);
    this.#part = part;
  }

  search(whole: string, wanted: string): string {
    const lines = this.#split(whole);
    this.#parts = lines.at(-1)?.part ?? 1;
    const matches = matchesIn(lines, wanted);
    if (matches.length === 0) return 'No line of the snapshot has this text.';

    const found: string[] = [];
    let [bytes, shownUpTo, shown] = [0, 0, 0];
    for (const at of matches) {
      const [start, end] = surroundingsOf(lines, at);
      const fresh = at < shownUpTo ? [] : lines.slice(Math.max(start, shownUpTo), end).map(({ text }) => text);
      const excerpt = fresh.length > 0 ? [`[In part ${lines[at]?.part}]`, ...fresh].join('\n') : '';
      bytes += Buffer.byteLength(excerpt);
      if (bytes > limits.pageSearchBytes && shown > 0) break;
      if (excerpt) found.push(cutText(excerpt, limits.pageSearchBytes));
      if (excerpt) shownUpTo = end;
      shown++;
    }
    const rest = matches.slice(shown).flatMap((at) => lines[at] ?? []);
    const more =
      rest.length > 0
        ? `\n${rest.length} more are in part ${partsOf(rest)}. Search for longer text, or use show_part.`
        : '';
    return this.#filter.toPage(`Lines with this text: ${matches.length}.\n${fenced(found.join('\n'))}${more}`);
  }

  #split(whole: string): Line[] {
    const pieces = new RegExp(`.{1,${longestLine}}(?: |$)|.{1,${longestLine}}`, 'gsu');
    const lines: Line[] = [];
    let [part, bytes] = [1, 0];
    for (const line of new Snapshot(this.#filter.toModel(whole)).lines) {
      for (const text of line.text.length > longestLine ? (line.text.match(pieces) ?? []) : [line.text]) {
        const size = Buffer.byteLength(text) + 1;
        if (bytes + size > this.#partBytes) [part, bytes] = [part + 1, 0];
        bytes += size;
        lines.push({ ...line, text, part });
      }
    }
    return lines;
  }
}

function withoutFocus({ text }: Line): string {
  return text.replace(' [active]', '');
}

function partsOf(lines: Line[]): string {
  return cutText([...new Set(lines.map(({ part }) => part))].join(', '), 200);
}

/** Case and accents are ignored. A match can run on into the next line, if a long one was broken there. */
function matchesIn(lines: Line[], wanted: string): number[] {
  const plain = (text: string): string =>
    text
      .normalize('NFKD')
      .replace(/[\p{M}\\]/gu, '')
      .replace(/\s+/g, ' ')
      .toLowerCase();
  const [texts, sought] = [lines.map(({ text }) => plain(text)), plain(wanted)];
  return texts.flatMap((text, index) => {
    const at = (text + (texts[index + 1] ?? '')).indexOf(sought);
    return at >= 0 && at < text.length ? [index] : [];
  });
}

/** Returns the range of the row that a line is in, or else of its neighbours. */
function surroundingsOf(lines: Line[], at: number): [start: number, end: number] {
  for (let start = at, depth = Infinity; start > at - longestRow; start--) {
    const line = lines[start];
    if (!line || line.depth >= depth) continue;
    depth = line.depth;
    if (!rowRoles.includes(line.role)) continue;
    const length = lines.slice(at + 1, at + longestRow).findIndex((later) => later.depth <= line.depth);
    return [start, at + 1 + (length < 0 ? longestRow : length)];
  }
  // The neighbours of an unlisted icon are those of other rows.
  return lines[at]?.ref?.startsWith('u') ? [at, at + 1] : [Math.max(at - 1, 0), at + 3];
}

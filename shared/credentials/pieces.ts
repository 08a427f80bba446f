// Finds parts of secret values, such as the start of one that Playwright has cut short in a suggested locator.
import { escapes } from './escapes.ts';

const pieceLength = 8;
/** A piece with no digit must be this long, or a password such as "password123" would hide an ordinary word. */
const wordsLength = 12;

export interface Match {
  start: number;
  end: number;
  replacement: string;
}

export class Pieces {
  /** Maps each run of `pieceLength` characters in any value to the replacements of those values. */
  readonly #runs = new Map<string, string[]>();

  add(value: string, replacement: string): void {
    for (const run of runsOf(value)) this.#runs.set(run, [...(this.#runs.get(run) ?? []), replacement]);
  }

  remove(value: string, replacement: string): void {
    for (const run of runsOf(value)) {
      const others = this.#runs.get(run)?.filter((each) => each !== replacement) ?? [];
      if (others.length > 0) this.#runs.set(run, others);
      else this.#runs.delete(run);
    }
  }

  findIn(text: string): Match[] {
    const found: Match[] = [];
    for (let start = 0; start + pieceLength <= text.length; start++) {
      const end = start + pieceLength;
      const [replacement] = this.#runs.get(text.slice(start, end)) ?? [];
      if (replacement === undefined) continue;
      const last = found.at(-1);
      if (last && start < last.end) last.end = end;
      else found.push({ start, end, replacement });
    }
    return found.filter(({ start, end }) => end - start >= wordsLength || /\d/.test(text.slice(start, end)));
  }
}

function runsOf(value: string): Set<string> {
  const runs = new Set<string>();
  for (const spelling of new Set(secretPartsOf(value).flatMap(spellingsOf)))
    for (let end = pieceLength; end <= spelling.length; end++) runs.add(spelling.slice(end - pieceLength, end));
  return runs;
}

/** Leaves out what ordinary text has too: an email address's domain, a URL's scheme and host, a TOTP seed's label. */
function secretPartsOf(value: string): string[] {
  const parts =
    /^otpauth:.*[?&]secret=([^&]*)/i.exec(value) ??
    /^[a-z][a-z\d+.-]*:\/\/(?:([^/]*)@)?[^/?#]*(.*)$/is.exec(value) ??
    /^([^@\s]+)@(?:[a-z\d-]+\.)+[a-z]{2,}$/i.exec(value);
  return parts ? parts.slice(1).filter(Boolean) : [value];
}

/** Returns the text as it is, and as a locator, JSON, a URL, a form and HTML spell it. */
function spellingsOf(text: string): string[] {
  const folded = text.replace(/\s+/g, ' ');
  const html = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const form = new URLSearchParams({ '': text }).toString().slice(1);
  return [text, folded, folded.replace(/['\\]/g, '\\$&'), escapes.json(text), escapes.form(text), form, html];
}

// Works out where recorded text came from: the node's variables, a credential, or a constant.
import { leavesOf, type Json, type Scalar } from '../core/json.ts';
import { cutText } from '../core/text.ts';
import { modelTokenPattern } from '../credentials/credential.ts';
import { lookUp } from '../workflow/expressions/data-paths.ts';
import { accessOf, NotScriptable, stringOf, type Piece } from './code.ts';
import { formatsOf, type Format } from './formats.ts';
import type { ChosenData, Recording } from './history.ts';

/** The text that one recording has at one position in the script. */
export interface Sample {
  text: string;
  recording: Recording;
}

/** `typed` text is entered into the page, `address` is a URL, `name` is part of a locator, and `path` names a new file. */
export type TextUse = 'typed' | 'address' | 'name' | 'path';

interface Candidate {
  path: string[];
  formattedValues: string[];
  piece: Piece;
  varies: boolean;
  /** This is set if the value is a date or a number in another format. */
  format?: Format;
}

const wordCharacter = /[\p{L}\p{N}]/u;

export class Values {
  /** These are the names of the variables that the script reads. */
  readonly used = new Set<string>();
  /** These are the sources of the functions that the script calls to reformat values. */
  readonly helpers = new Set<string>();
  readonly #leaves: Map<Recording, Map<string, Scalar>>;
  readonly #nodeText: string;
  readonly #chosen: ChosenData | undefined;

  /** `nodeText` is what the workflow's author wrote for the node. With `chosen`, a person has said what is data. */
  constructor(recordings: Recording[], nodeText: string, chosen?: ChosenData) {
    this.#chosen = chosen;
    this.#leaves = new Map(recordings.map((recording) => [recording, leavesOf(recording.data ?? {})]));
    this.#nodeText = nodeText;
  }

  /** Returns one expression that produces every sample's text. `what` describes the value, and appears in errors. */
  codeFor(samples: Sample[], use: TextUse, what: string, { mayHaveDigits = false } = {}): string {
    const parts = this.fit(samples, use, what);
    if (!parts) {
      const seen = [...new Set(samples.map(({ text }) => JSON.stringify(cutText(text, 60))))].slice(0, 2).join(' and ');
      throw new NotScriptable(
        `The runs disagree on ${what} (${seen}), and no variable of the node explains it. Give the node that value as a variable, just as it is used.`,
      );
    }
    const pieces = parts.flatMap((part) => {
      if (typeof part !== 'string') {
        this.#use(part.path);
        if (part.format) this.helpers.add(part.format.helper);
        return part.piece;
      }
      if (!mayHaveDigits && !this.#chosen) this.checkConstant(part, samples, use, what);
      return use === 'name' || use === 'path' ? [{ text: part }] : this.#withTokens(part);
    });
    return stringOf(pieces);
  }

  /** Returns a template of constants and variables that produces every sample, or undefined if there is none. */
  fit(samples: Sample[], use: TextUse, what = ''): (string | Candidate)[] | undefined {
    const candidates = this.#candidatesFor(samples, use, what);
    const parts: (string | Candidate)[] = [];
    let rest = samples.map(({ text }) => text);
    for (let constant = ''; ;) {
      const isAtStart = parts.length === 0 && constant === '';
      const fitting = wordCharacter.test(constant.slice(-1))
        ? []
        : candidates.filter((candidate) => fits(candidate, rest, use, isAtStart));
      const chosen = this.#choose(fitting, what);
      const isAtEnd = !chosen && rest.every((text) => text === '');
      if (constant && (chosen ?? isAtEnd)) parts.push(constant);
      if (isAtEnd) return parts;

      const next = rest[0]?.charAt(0) ?? '';
      if (!chosen && !rest.every((text) => text.charAt(0) === next)) return undefined;
      if (chosen) parts.push(chosen);
      constant = chosen ? '' : constant + next;
      rest = rest.map((text, index) => text.slice(chosen?.formattedValues[index]?.length ?? 1));
    }
  }

  /** Returns the code for a variable that had exactly these values, if there is one. */
  variableFor(values: Map<Recording, Json>): string | undefined {
    const [first] = values.keys();
    const paths = [...((first && this.#leaves.get(first)?.keys()) ?? [])].flatMap((leaf) =>
      pathOf(leaf).map((_key, depth, path) => path.slice(0, depth + 1)),
    );
    const path = paths.find((keys) =>
      [...values].every(([{ data }, value]) => JSON.stringify(lookUp(data, keys)) === JSON.stringify(value)),
    );
    return path && this.#use(path);
  }

  /** Returns a condition that is true for `these` and false for `others`, on a boolean or a variable the node tests. */
  flagFor(these: Recording[], others: Recording[]): string | undefined {
    const tested = [...this.#nodeText.matchAll(/\{\{-?\s*(?:else\s+)?if\s+(?:not\s+)?\$?\.([^\s}]+)\s*-?\}\}/g)].map(
      ([, path = '']) => path.split('.'),
    );
    const flags = [...(this.#leaves.values().next().value ?? [])]
      .filter(([, value]) => typeof value === 'boolean')
      .map(([leaf]) => pathOf(leaf));
    for (const path of [...tested, ...flags]) {
      const [mine, theirs] = [these, others].map(
        (group) => new Set(group.map(({ data }) => Boolean(lookUp(data, path)))),
      ) as [Set<boolean>, Set<boolean>];
      if (mine.size === 1 && mine.isDisjointFrom(theirs)) return `${mine.has(true) ? '' : '!'}${this.#use(path)}`;
    }
    return undefined;
  }

  /** Returns whether text on a page may be one run's data, and not the site's fixed text. */
  looksLikeData(text: string, recordings: Recording[]): boolean {
    const values = recordings.flatMap(({ data, carries }) => [...leavesOf([data, carries]).values()]);
    return (
      /\d|##/.test(text) ||
      values.some(
        (value) =>
          typeof value === 'string' && value.length > 2 && text.includes(value) && !this.#nodeText.includes(value),
      )
    );
  }

  isInNode(text: string): boolean {
    return this.#nodeText.includes(text);
  }

  /** Throws if constant text may be data. It is trusted if the instructions have it or the runs' data differed. */
  checkConstant(text: string, samples: Sample[], use: TextUse, what: string): void {
    const words =
      text
        .split(new RegExp(modelTokenPattern.source.replaceAll('(', '(?:')))
        .join(' ')
        .match(/[\p{L}\p{N}]+/gu) ?? [];
    const nodeText = new Set(this.#nodeText.toLowerCase().match(/[\p{L}\p{N}]+/gu));
    const isDoubtful = words.some((word) => (use === 'typed' || /\d/.test(word)) && !nodeText.has(word.toLowerCase()));
    const recordings = samples.map(({ recording }) => recording);
    const hasReadAFile = recordings.some(({ hasReadFile }) => hasReadFile);
    if (!isDoubtful || (!hasReadAFile && new Set(recordings.map(({ data }) => JSON.stringify(data))).size > 1)) return;
    const remedy = hasReadAFile
      ? 'The model read a file, so read that in a script of your own.'
      : 'Put it in the instructions, or run again with other data.';
    throw new NotScriptable(
      `${JSON.stringify(cutText(text, 60))}, in ${what}, is in neither the instructions nor a variable, so it may be one run's data. ${remedy}`,
    );
  }

  #use(path: string[]): string {
    this.used.add(path[0] ?? '');
    return accessOf('args', path);
  }

  #withTokens(text: string): Piece[] {
    const [match, slash, key = ''] = modelTokenPattern.exec(text) ?? [];
    if (match === undefined) return text ? [{ text }] : [];
    const at = text.indexOf(match);
    const isNamed = this.#nodeText.includes(`##${key}##`);
    const piece = isNamed && !slash ? { token: key } : { text: isNamed ? match.slice(1) : match };
    return [...this.#withTokens(text.slice(0, at)), piece, ...this.#withTokens(text.slice(at + match.length))];
  }

  /** Returns the variables that could appear in the samples, the longest first. */
  #candidatesFor(samples: Sample[], use: TextUse, what: string): Candidate[] {
    const chosen = this.#chosen && leavesOf(this.#chosen[use === 'name' ? 'name' : 'typed']);
    const all = samples.map(({ recording }) => chosen ?? this.#leaves.get(recording) ?? new Map<string, Scalar>());
    const candidates = [...new Set(all.flatMap((leaves) => [...leaves.keys()]))].flatMap((leaf) => {
      const values = all.map((leaves) => leaves.get(leaf));
      if (
        !values.every((value) => typeof value === 'string' || typeof value === 'number') ||
        values.every((value) => value === '')
      )
        return [];
      const path = pathOf(leaf);
      const access = accessOf('args', path);
      const varies = !!chosen || new Set([...this.#leaves.values()].map((leaves) => leaves.get(leaf))).size > 1;
      const form = (format: (text: string) => string, code: string, isText: boolean): Candidate => ({
        path,
        varies,
        formattedValues: values.map(String).map(format),
        piece: { code, isText },
      });
      // The model sees a backslash before a token that is only data.
      const asShown = (text: string): string =>
        text.replace(/##\w+##/g, (token) => (this.#nodeText.includes(token) ? `\\${token}` : token));
      const plain = form(
        asShown,
        access,
        values.every((value) => typeof value === 'string'),
      );
      const encode = use === 'address' ? [encodeURIComponent, String] : [String];
      const reformatted = formatsOf(values).flatMap((format) =>
        encode.flatMap((encoded): Candidate[] => {
          const formattedValues = format.texts.map((text) => encoded(text));
          const code = encoded === String ? format.code(access) : `encodeURIComponent(${format.code(access)})`;
          const isThere = isUsed(format, formattedValues, samples, what);
          return isThere ? [{ path, varies, format, formattedValues, piece: { code, isText: true } }] : [];
        }),
      );
      if (use === 'address' && !values.every((value) => /^(https?:\/)?\//.test(String(value)))) {
        return [encodeURIComponent, String, (text: string) => new URLSearchParams({ '': text }).toString().slice(1)]
          .map((format) => form(format, `encodeURIComponent(${access})`, true))
          .concat(reformatted);
      }
      return values.every((value) => typeof value === 'number')
        ? [plain, form((text) => Number(text).toFixed(2), `${access}.toFixed(2)`, true), ...reformatted]
        : [plain, ...reformatted];
    });
    const lengthOf = ({ formattedValues }: Candidate): number => formattedValues.join('').length;
    return candidates.sort((a, b) => lengthOf(b) - lengthOf(a) || Number(!!a.format) - Number(!!b.format));
  }

  /** If two variables had the same value in every run, their names decide which one is meant. */
  #choose([best, ...others]: Candidate[], what: string): Candidate | undefined {
    if (!best || !what) return best;
    const alike = others.filter(
      ({ format, formattedValues }) =>
        !format === !best.format && String(formattedValues) === String(best.formattedValues),
    );
    const rivals = alike.filter(({ path }) => String(path) !== String(best.path));
    const score = ({ path }: Candidate): number =>
      (path.join(' ').match(/\p{Lu}?\p{Ll}+/gu) ?? []).filter((word) => what.toLowerCase().includes(word.toLowerCase()))
        .length + Number(this.#nodeText.includes(`.${path.join('.')}`));
    const [first = best, ...rest] = [best, ...rivals].sort((a, b) => score(b) - score(a));
    const isOfFirst = ({ path }: Candidate): boolean => String(path) === String(first.path);
    const second = rest.find((other) => !isOfFirst(other));
    if (second && score(first) === score(second))
      throw new NotScriptable(
        `${what} could be ${first.path.join('.')} or ${second.path.join('.')}, which were the same in each run. Run again with data in which they differ.`,
      );
    if (alike.some((other) => isOfFirst(other) && other.format?.meaning !== first.format?.meaning))
      throw new NotScriptable(
        `${what} is the date ${first.path.join('.')} in another format, and the runs do not show which. Run again with a date whose day is over 12, such as 28 February.`,
      );
    return first;
  }
}

/** A day or a month alone matches by chance too easily, so it must be all of the text, and vary or be in a field of its name. */
function isUsed({ part }: Format, formattedValues: string[], samples: Sample[], what: string): boolean {
  if (!part) return samples.every(({ text }, index) => text.includes(formattedValues[index] ?? ''));
  return (
    samples.every(({ text }, index) => text === formattedValues[index]) &&
    (new Set(formattedValues).size > 1 || formattedValues.every(({ length }) => length > 2) || part.test(what))
  );
}

export function pathOf(leaf: string): string[] {
  return JSON.parse(leaf) as string[];
}

/** A value that never varied can match by chance, so inside other text it must be long and not in a locator. */
function fits({ formattedValues, varies }: Candidate, texts: string[], use: TextUse, isAtStart: boolean): boolean {
  return texts.every((text, index) => {
    const formattedValue = formattedValues[index] ?? '';
    if (isAtStart && text === formattedValue) return true;
    const endsWord =
      !wordCharacter.test(text.charAt(formattedValue.length)) || !wordCharacter.test(formattedValue.slice(-1));
    return text.startsWith(formattedValue) && endsWord && (varies || (use !== 'name' && formattedValue.length > 3));
  });
}

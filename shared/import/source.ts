// A file that is being imported. It is changed by edits to its text, so that its comments and its layout stay.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { parse } from '@babel/parser';
import type { default as babel, NodePath } from '@babel/traverse';
import type { Node, Program } from '@babel/types';
import { asError, InputError } from '../core/errors.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { decodeText, lineEnding } from '../core/text.ts';

// Node and bundlers disagree on what the default import of this CommonJS package is.
const { default: traverse } = createRequire(import.meta.url)('@babel/traverse') as typeof babel;

/** Something that was not carried over, or that now works differently. */
export interface Note {
  file: string;
  line: number;
  message: string;
}

interface Edit {
  start: number;
  end: number;
  text: string;
}

/** These two noncharacters stand for a line break inside a string, which must not be indented, and for a removed statement. */
const [literalBreak, gap] = ['\uFDD0', '\uFDD1'];

export class Source {
  readonly file: string;
  readonly program: NodePath<Program>;
  readonly #notes: Note[];
  readonly #edits: Edit[] = [];
  #text: string;

  constructor(file: string, notes: Note[]) {
    this.file = file;
    this.#notes = notes;
    this.#text = readText(file);
    this.program = programOf(this.#text, file);
    const keepBreaks = ({ node }: NodePath): void => {
      const [{ start, end }, text] = [rangeOf(node), this.#text];
      if (node.loc?.start.line !== node.loc?.end.line)
        this.#text = text.slice(0, start) + text.slice(start, end).replaceAll('\n', literalBreak) + text.slice(end);
    };
    this.program.traverse({ TemplateElement: keepBreaks, StringLiteral: keepBreaks });
  }

  get isTypeScript(): boolean {
    return isTypeScript(this.file);
  }

  /** The whole file, with its edits. */
  get text(): string {
    return finished(this.#slice(0, this.#text.length));
  }

  note({ node }: NodePath, message: string): void {
    const note = { file: this.file, line: node.loc?.start.line ?? 1, message };
    if (!this.#notes.some((each) => each.file === note.file && each.line === note.line && each.message === message))
      this.#notes.push(note);
  }

  replace({ node }: NodePath, text: string): void {
    this.#edits.push({ ...rangeOf(node), text });
  }

  /** Edits inside the code still apply. */
  wrap({ node }: NodePath, before: string, after: string): void {
    const { start, end } = rangeOf(node);
    this.#edits.push({ start, end: start, text: before }, { start: end, end, text: after });
  }

  /** Replaces all of `outer` that comes before and after `inner`. */
  replaceAround(outer: NodePath, inner: NodePath, before: string, after: string): void {
    const [whole, kept] = [rangeOf(outer.node), rangeOf(inner.node)];
    this.#edits.push({ ...whole, end: kept.start, text: before }, { ...whole, start: kept.end, text: after });
  }

  remove(statement: NodePath): void {
    this.replace(statement, statement.inList ? gap : '{}');
  }

  /** Leaves a statement in its place as a comment, and says why. */
  commentOut(statement: NodePath, why: string): void {
    const [before, after] = [' '.repeat(statement.node.loc?.start.column ?? 0), rangeOf(statement.node).end];
    const lines = finished(this.textOf(statement)).split(/[\n\u2028\u2029]/);
    const comment = `// Not imported: ${lines.map((line) => line.trim()).join(`\n${before}// `)}`;
    const isAloneOnLine = /^ *(\/\/.*)?(\n|$)/.test(this.#text.slice(after, after + 500));
    this.replace(statement, !statement.inList ? `{\n${comment}\n}` : isAloneOnLine ? comment : `${comment}\n${before}`);
    this.note(statement, why);
  }

  /** Whether an edit has taken the place of this code. */
  isReplaced({ node }: NodePath): boolean {
    const { start, end } = rangeOf(node);
    return this.#edits.some((edit) => edit.start <= start && edit.end >= end);
  }

  textOf({ node }: NodePath): string {
    const { start, end } = rangeOf(node);
    return this.#slice(start, end);
  }

  /** The lines of a statement and of its comments, with no indentation. The first is empty if a blank line precedes it. */
  linesOf({ node }: NodePath): string[] {
    const { start, end } = rangeOf(node);
    const startsLine = (at: number): boolean => this.#text.slice(this.#lineStart(at), at).trim() === '';
    const isOwn = ({ start: at = 0, value }: { start?: number | undefined; value: string }): boolean =>
      startsLine(at) && !/^[\s-]*$|^\s*@ts-check|^\/\s*<reference/.test(value);
    const from = node.leadingComments?.find(isOwn)?.start ?? start;
    const to = node.trailingComments?.findLast(({ loc }) => loc?.start.line === node.loc?.end.line)?.end ?? end;
    const lineStart = this.#lineStart(from);
    const indent = /^[ \t]*/.exec(this.#text.slice(lineStart, from))?.[0] ?? '';
    const lines = this.#slice(from, to)
      .split('\n')
      .filter((line) => line.trim() !== gap)
      .map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line));
    const followsBlank = startsLine(from) && lineStart > 0 && startsLine(lineStart - 1);
    return followsBlank && lines.length > 0 ? ['', ...lines] : lines;
  }

  #lineStart(at: number): number {
    return at === 0 ? 0 : this.#text.lastIndexOf('\n', at - 1) + 1;
  }

  /** Of two edits, one inside the other, the outer one counts. */
  #slice(start: number, end: number): string {
    let [text, at] = ['', start];
    for (const edit of this.#edits.toSorted(
      (a, b) => a.start - b.start || Number(a.end > a.start) - Number(b.end > b.start) || b.end - a.end,
    )) {
      if (edit.start < at || edit.end > end) continue;
      text += this.#text.slice(at, edit.start) + edit.text;
      at = edit.end;
    }
    return text + this.#text.slice(at, end);
  }
}

/** Makes text that is put together from a source's lines ready to be written. */
export function finished(text: string): string {
  return text
    .replace(new RegExp(`^[ \\t]*${gap}\\n`, 'gm'), '')
    .replaceAll(gap, '')
    .replaceAll(literalBreak, '\n');
}

function isTypeScript(file: string): boolean {
  return /\.[cm]?ts$/.test(file);
}

function rangeOf({ start, end }: Node): { start: number; end: number } {
  return { start: start ?? 0, end: end ?? 0 };
}

function readText(file: string): string {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile())
    throw new InputError(`${file} is not a file. Name a Playwright test, or a script from codegen.`);
  if (stats.size > limits.documentBytes)
    throw new InputError(
      `${file} is over ${formatBytes(limits.documentBytes)}, which is too large for a script. Split it.`,
    );
  return decodeText(fs.readFileSync(file), file).replace(lineEnding, '\n');
}

function programOf(text: string, file: string): NodePath<Program> {
  const found: { program?: NodePath<Program> } = {};
  try {
    const tree = parse(text, {
      sourceType: 'unambiguous',
      allowAwaitOutsideFunction: true,
      plugins: isTypeScript(file) ? ['typescript', 'decorators'] : [],
    });
    traverse(tree, {
      Program(path) {
        found.program = path;
        path.stop();
      },
    });
  } catch (cause) {
    const message = `${file} is not valid ${isTypeScript(file) ? 'TypeScript' : 'JavaScript'}: ${asError(cause).message}`;
    throw new InputError(`${message}. With codegen, use --target playwright-test or javascript.`, { cause });
  }
  if (!found.program) throw new Error(`${file} has no program.`);
  return found.program;
}
